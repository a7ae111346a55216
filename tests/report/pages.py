"""Reading a page: its packed data, and what a browser makes of it."""

import base64
import csv
import gzip
import io
import json
import os
import re
import shutil
from contextlib import contextmanager


def chromium_path():
    names = ("chromium", "chromium-browser", "google-chrome")
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


@contextmanager
def launched():
    from playwright.sync_api import sync_playwright

    flags = "gpu quic background-networking component-update sync"
    with sync_playwright() as playwright:
        arguments = ["--no-first-run", *(f"--disable-{flag}" for flag in flags.split())]
        arguments.append("--host-resolver-rules=MAP * ~NOTFOUND")  # The pages are files: it needs no host.
        yield playwright.chromium.launch(executable_path=chromium_path(), args=arguments)


def unpack(html):
    packed = re.search(r'<script id="data" type="text/plain">(.*?)</script>', html)[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))


class Page:
    def __init__(self, browser, path, width, address="", **options):
        self.complaints = []
        self.tab = browser.new_page(viewport={"width": width, "height": 900}, **options)
        self.tab.set_default_timeout(300_000)
        for event in ("console", "pageerror", "dialog"):
            self.tab.on(event, lambda complaint: self.complaints.append(str(complaint)))
        self.tab.on(
            "request",
            lambda asked: asked.url.startswith((path.as_uri(), "blob:")) or self.complaints.append(asked.url),
        )
        self.tab.goto(path.as_uri() + address)
        self.wait()

    def wait(self):
        self.tab.wait_for_selector("body[data-state=drawn]")

    def choose(self, **fields):
        for name, value in fields.items():
            field = self.tab.locator(f"[name='{name.rstrip('_')}']")
            if name in ("from_", "to"):
                field.fill(value)
            else:
                field.select_option(label=value)
        self.wait()

    def tile(self, metric, within="main"):
        return self.tab.locator(f"{within} .tile[data-metric='{metric}']")

    def value(self, metric):
        text = self.tile(metric).get_attribute("data-value")
        return float(text) if text else None

    def marks(self):
        """How many shapes each chart has drawn, its axes and its unseen hover columns apart."""
        shapes = ".role-mark > path:not([opacity='0'])"
        return [chart.locator(shapes).count() for chart in self.tab.locator(".chart").all()]

    def saved(self, panel):
        """The rows of a panel's CSV, saved by the keyboard."""
        if self.tab.locator(f"{panel} details:not([open])").count():
            self.tab.press(f"{panel} summary", "Enter")
        with self.tab.expect_download() as download:
            self.tab.press(f"{panel} button:has-text('CSV')", "Enter")
        return list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))

    def is_wider_than_the_window(self):
        return self.tab.evaluate("document.documentElement.scrollWidth > innerWidth")
