"""Reads and sends the panel's pages."""

import html
import re


def text_of(reply, pattern="<main>(.*)</main>"):
    """The words of the first part that matches."""
    part = re.search(pattern, reply.text, re.DOTALL)[1]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", part)).split())


def send(panel, path, **fields):
    token = re.search('name="csrf_token" value="([^"]+)"', panel.get("/check").text)[1]
    return panel.post(path, data={"csrf_token": token, **fields}, follow_redirects=True)


def press(page, name, role="button"):
    """In a browser."""
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).first.click()


def is_in_sight(page, selector):
    box, width = page.locator(selector).first.bounding_box(), page.viewport_size["width"]
    return 0 <= box["x"] <= width - box["width"] and page.evaluate("document.documentElement.scrollWidth") <= width
