"""Writes Robot's log messages as plain text, and keeps the images that they hold as files."""

from __future__ import annotations

import base64
import itertools
import os
import re
import sys
from html.parser import HTMLParser

from testcommander import attach

EMBEDDED_IMAGE = re.compile(r"data:image/(png|jpeg|gif|webp);base64,(.*)", re.DOTALL)
HTML_MARK = "*HTML*"


class Page(HTMLParser):
    """The text of a message in HTML, and where its images are."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.text = ""
        self.images: list[str] = []
        self.feed(html)
        self.close()

    def handle_data(self, data: str) -> None:
        self.text += data

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        source = dict(attrs).get("src")
        if tag == "img" and source:
            self.images.append(source)
        elif tag in ("br", "p", "tr", "li", "td"):
            self.text += " " if tag == "td" else "\n"


def plain(message: str) -> str:
    """The message of a failure, which may be HTML."""
    return Page(message[len(HTML_MARK) :]).text.strip() if message.startswith(HTML_MARK) else message


def write(message: dict[str, str], folder: str) -> None:
    lines = [message["message"]]
    if message["html"] == "yes":
        page = Page(message["message"])
        images = [keep(source, folder) for source in page.images]
        lines = [page.text.strip(), *(f"Image: {image}" for image in images)]
        if folder == os.environ.get("COMMANDER_CASE_DIR"):
            for path in filter(os.path.isfile, (os.path.join(folder, image) for image in images)):
                attach(path)
    for line in filter(None, lines):
        # While a keyword runs, Robot has put a buffer of its own in place of `sys.stderr`.
        print(message["level"], line, file=sys.__stderr__, flush=True)


def keep(source: str, folder: str) -> str:
    """Gives the name of the image's file, which is first written if the image is embedded."""
    embedded = EMBEDDED_IMAGE.fullmatch(source)
    if not embedded:
        return source
    names = (f"robot-image-{number}.{embedded[1]}" for number in itertools.count(1))
    name = next(name for name in names if not os.path.exists(os.path.join(folder, name)))
    with open(os.path.join(folder, name), "wb") as file:
        file.write(base64.b64decode(embedded[2]))
    return name
