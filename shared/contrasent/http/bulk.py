"""A transport for answers of megabytes. httpx's own takes ten times as long to read them."""

from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection

import httpx


class BulkTransport(httpx.BaseTransport):
    """Each request has a connection to itself, which costs little beside a model's work."""

    def __init__(self, address: httpx.URL) -> None:
        self._host, self._port = address.raw_host.decode(), address.port
        is_tls = address.scheme == "https"
        self._tls = httpx.create_ssl_context(trust_env=False) if is_tls else None

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        limits = request.extensions["timeout"]
        with closing(self._connected(limits["connect"])) as connection:
            try:
                connection.sock.settimeout(limits["read"])
                path, headers = request.url.raw_path.decode(), dict(request.headers)
                with suppress(ConnectionError):  # a refusal may come before the body is through
                    connection.request(request.method, path, request.read(), headers)
                with connection.getresponse() as answer:
                    stream = httpx.ByteStream(answer.read())
            except (OSError, HTTPException) as error:
                raise httpx.ReadError(str(error)) from error
        return httpx.Response(answer.status, headers=answer.getheaders(), stream=stream)

    def _connected(self, seconds: float) -> HTTPConnection:
        if self._tls:
            connection: HTTPConnection
            connection = HTTPSConnection(self._host, self._port or 443, context=self._tls)
        else:
            connection = HTTPConnection(self._host, self._port or 80)
        connection.timeout = seconds
        try:
            connection.connect()
        except OSError as error:
            connection.close()
            raise httpx.ConnectError(str(error)) from error
        return connection
