"""/docs, which the gateway and the scoring services share, in a browser that has no internet."""

import pytest
from playwright.sync_api import expect
from starlette.responses import Response

from contrasent.http.server import create_api
from tests.support.api import TOKEN
from tests.support.browser import browser, page_in
from tests.support.servers import serving

pytestmark = pytest.mark.server


def behind(prefix, app):
    async def proxy(scope, receive, send):
        path = scope.get("path", prefix)  # the lifespan has none
        reached = app if path.startswith(prefix) else Response(status_code=404)
        await reached(scope | {"path": path.removeprefix(prefix)}, receive, send)

    proxy.state = app.state
    return proxy


def try_docs(chromium, prefix, token):
    app = create_api("The title", "What it does.", token, lambda: None, list)
    with serving(behind(prefix, app)) as url, page_in(chromium) as page:
        answers = {}
        page.on("response", lambda response: answers.update({response.url: response.status}))
        page.goto(f"{url}{prefix}/")
        paths = page.locator(".opblock-summary-path")
        expect(paths).to_have_text(["/health", "/ready", "/metrics"], timeout=30_000)
        if token:
            page.get_by_role("button", name="Authorize", exact=True).click()
            page.get_by_role("textbox").fill(token)
            page.get_by_role("button", name="Apply credentials").click()
            page.get_by_role("button", name="Close").last.click()
        paths.last.click()
        for name in ("Try it out", "Execute"):
            page.get_by_role("button", name=name).click()
        expect(page.locator(".live-responses-table")).to_contain_text("# HELP", timeout=30_000)
        assert page.outside == []
        assert answers[f"{url}{prefix}/metrics"] == 200
        assert max(answers.values()) < 400


def test_the_routes_show_and_can_be_tried_also_with_a_token_behind_a_proxy():
    with browser() as chromium:
        for prefix, token in (("", None), ("/lab/sentences", TOKEN)):
            try_docs(chromium, prefix, token)
