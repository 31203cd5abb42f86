"""Headless Chromium, which may reach nothing but files and loopback."""

from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

from contrasent.web.ports import LOOPBACK
from tests.support.servers import program


@contextmanager
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@contextmanager
def page_in(chromium):
    """`page.outside` lists the addresses that were refused. A script's error fails the test."""
    with chromium.new_context() as context:
        page, errors = context.new_page(), []
        page.outside = []
        page.on("pageerror", lambda error: errors.append(error))
        context.route(
            lambda url: urlsplit(url).hostname not in (None, LOOPBACK) and url.startswith("http"),
            lambda route: (page.outside.append(route.request.url), route.abort()),
        )
        yield page
    assert not errors
