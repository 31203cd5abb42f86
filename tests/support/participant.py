"""A participant's moves in a browser."""

MARKUP = '</script><img src=x onerror="boom()"> & <b>café'


def press(page, *labels):
    for label in labels:
        page.get_by_role("button", name=label, exact=True).click()


def at(page, progress):
    """Waits for a trial, such as "2 of 3"."""
    page.get_by_role("banner").get_by_text(progress, exact=True).wait_for()


def finish_page(page, address):
    """Stands in for the page of a platform such as Prolific."""
    page.route(lambda url: url == address, lambda route: route.fulfill(body="Done"))
