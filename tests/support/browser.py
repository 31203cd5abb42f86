"""Headless Chromium, which may reach nothing but files and loopback."""

from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

from contrasent.http.access import LOOPBACK
from tests.support.servers import program

# Refusing requests one by one from Python would slow each down, and turn the cache off.
_FENCE = [f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}", "--no-proxy-server"]


@contextmanager
def browser():
    with sync_playwright() as playwright:
        flags = [*_FENCE, "--disable-gpu"]
        yield playwright.chromium.launch(executable_path=program("chromium"), args=flags)


@contextmanager
def page_in(chromium):
    """`page.outside` lists the addresses that were refused. A script's error fails the test."""

    def note(request):
        if request.url.startswith("http") and urlsplit(request.url).hostname != LOOPBACK:
            page.outside.append(request.url)

    with chromium.new_context() as context:
        page, errors = context.new_page(), []
        page.outside = []
        page.on("pageerror", lambda error: errors.append(error))
        context.on("request", note)
        yield page
    assert not errors
