"""Calling another part of contrasent over HTTP."""

from contextlib import suppress
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, TypeAdapter, ValidationError

from contrasent.core import VERSION, errors
from contrasent.http.access import is_loopback
from contrasent.http.bulk import BulkTransport
from contrasent.schema import PROBLEM_TYPE_PREFIX, VERSION_HEADER, Problem

T = TypeVar("T")

IDLE_CONNECTION_SECONDS = 30  # servers keep connections longer, so none closes under a request
SCORING_SECONDS = 1800  # a large vocabulary on a CPU takes minutes


def checked_url(url: str, name: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        address = httpx.URL(url)
        if address.scheme in ("http", "https") and address.host:
            return address
    raise errors.InputError(f"the address of {name}, {url!r}, should be like http://127.0.0.1:8000")


class Connection:
    """To one server. The errors that it reports are raised here as the same classes."""

    def __init__(
        self,
        name: str,
        url: str,
        timeout: float,
        token: str | None = None,
        *,
        use_proxy: bool = False,
        source: str | None = None,
        bulk: bool = False,
    ) -> None:
        """The environment's proxy is for users' calls. It would capture those inside a stack.

        `source` is the local address to call from. `bulk` is for a server with large answers.
        """
        address = checked_url(url, name)
        self.url = str(address.copy_with(username=None, password=None)).rstrip("/")
        self.name = f"{name} at {self.url}"
        self._timeout = timeout
        options: dict[str, Any] = {
            "limits": httpx.Limits(keepalive_expiry=IDLE_CONNECTION_SECONDS),
            "trust_env": use_proxy and not is_loopback(address.host),
            "verify": address.scheme == "https",  # loading certificates takes 20 ms
        }
        transport = httpx.HTTPTransport(local_address=source, **options) if source else None
        self._client = httpx.Client(
            base_url=address,
            headers={VERSION_HEADER: VERSION}
            | ({"Authorization": f"Bearer {token}"} if token else {}),
            transport=BulkTransport(address) if bulk else transport,
            **options,
        )

    def close(self) -> None:
        self._client.close()

    def get(self, path: str, schema: type[T], **options: Any) -> T:
        return self.parse(self.send("GET", path, **options), schema)

    def post(self, path: str, body: BaseModel | None, schema: type[T], **options: Any) -> T:
        json = None if body is None else body.model_dump(mode="json")
        return self.parse(self.send("POST", path, json=json, **options), schema)

    def send(self, method: str, path: str, timeout: float = 0, **options: Any) -> httpx.Response:
        seconds = timeout or self._timeout
        limit = httpx.Timeout(seconds, connect=min(5, seconds))
        try:
            response = self._client.request(method, path, timeout=limit, **options)
        except httpx.TransportError as error:
            unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            raise (errors.UnavailableError if unsent else errors.CutOffError)(
                f"{self.name} does not answer ({errors.one_line(error)}); check that it is running"
            ) from error
        except RuntimeError as error:
            if self._client.is_closed:  # by another thread
                raise errors.UnavailableError(f"{self.name} is no longer in use") from error
            raise
        # Its spent stream refers back to it, and would keep the body until a full collection.
        response.stream = httpx.ByteStream(b"")
        if response.is_success:
            return response
        problem = self.parse(response, Problem)
        raise errors.error_class(problem.type.removeprefix(PROBLEM_TYPE_PREFIX))(problem.detail)

    def parse(self, response: httpx.Response, schema: type[T]) -> T:
        try:
            return TypeAdapter(schema).validate_json(response.content)
        except ValidationError as error:
            # A server that stops in mid-request says so in its own words, and so does its proxy.
            kind = errors.CutOffError if response.is_server_error else errors.ContrasentError
            raise kind(
                f"{self.name} answered {response.request.url.path} with status "
                f"{response.status_code} and not as contrasent does; check the address"
            ) from error
