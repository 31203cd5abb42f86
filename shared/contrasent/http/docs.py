"""/docs: Swagger UI, from files that are installed, so that it works without the internet."""

from html import escape
from importlib.resources import files

from fastapi import Request, Response
from fastapi.responses import FileResponse, HTMLResponse
from starlette.routing import Route

_FILES = {"swagger-ui-bundle.js": "text/javascript", "swagger-ui.css": "text/css"}
# Addresses are relative, for a proxy may add a prefix. Swagger UI would send its calls to the root.
_PAGE = """<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="docs/swagger-ui.css">
<div id="routes"></div>
<script src="docs/swagger-ui-bundle.js"></script>
<script>
  const here = new URL(".", location).href;
  SwaggerUIBundle({{
    url: "openapi.json",
    dom_id: "#routes",
    deepLinking: true,
    showCommonExtensions: true,
    requestInterceptor: (call) => ({{ ...call, url: call.url.replace(`${{origin}}/`, here) }}),
  }});
</script>
</html>
"""


def docs_routes() -> list[Route]:
    return [Route("/docs", _docs), *(Route(f"/docs/{name}", _docs_file) for name in _FILES)]


async def _docs(request: Request) -> Response:
    return HTMLResponse(_PAGE.format(title=escape(request.app.title)))


async def _docs_file(request: Request) -> Response:
    name = request.scope["path"].rpartition("/")[2]
    return FileResponse(str(files("fastapi_offline") / "static" / name), media_type=_FILES[name])
