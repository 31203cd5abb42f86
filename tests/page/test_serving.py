"""The page's files, as a browser asks for them."""

import mimetypes
import re
from importlib.resources import files

import pytest

from tests.support.api import TOKEN, client_for, problem
from tests.support.gateway import gateway_app
from tests.support.servers import serving

FOLDER = files("contrasent.gateway") / "page"
TYPES = {"js": "text/javascript", "css": "text/css", "svg": "image/svg+xml", "html": "text/html"}


@pytest.fixture(scope="module")
def stranger(redis_url, tmp_path_factory):
    app = gateway_app({}, tmp_path_factory.mktemp("gateway"), redis_url, token=TOKEN)
    with serving(app) as url, client_for(url) as client:
        yield client


def test_each_file_comes_without_a_token_and_is_revalidated(stranger, monkeypatch):
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    for file in FOLDER.iterdir():
        path = "/" if file.name == "index.html" else f"/page/{file.name}"
        response = stranger.get(path)
        assert response.content == file.read_bytes()
        assert response.headers["content-type"].startswith(TYPES[file.name.rpartition(".")[2]])
        assert response.headers["cache-control"] == "no-cache"
        assert "default-src 'none'" in response.headers["content-security-policy"]
        for tag, status in ((response.headers["etag"], 304), ('"of another version"', 200)):
            assert stranger.get(path, headers={"If-None-Match": tag}).status_code == status


@pytest.mark.parametrize("path", ["/page/", "/page/other.js", "/internal/jobs/0/settings"])
def test_nothing_else_does(stranger, path):
    assert "needs a token" in problem(stranger.get(path), 401)


def test_no_script_writes_markup():
    sinks = re.compile(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|\beval\(")
    assert [file.name for file in FOLDER.iterdir() if sinks.search(file.read_text("utf-8"))] == []


def test_a_scoring_service_has_no_page(services):
    with client_for(next(iter(services.values()))) as client:
        assert client.get("/").headers["location"] == "docs"
        assert client.get("/page/main.js").status_code == 404
