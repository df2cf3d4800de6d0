"""Reads and sends the panel's pages without a browser."""

import html
import re


def text_of(reply, pattern="<main>(.*)</main>"):
    """The words of the first part that matches."""
    part = re.search(pattern, reply.text, re.DOTALL)[1]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", part)).split())


def send(panel, path, **fields):
    token = re.search('name="csrf_token" value="([^"]+)"', panel.get("/check").text)[1]
    return panel.post(path, data={"csrf_token": token, **fields}, follow_redirects=True)
