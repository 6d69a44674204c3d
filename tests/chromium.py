"""A headless browser, and the studio's page as a user finds things on it."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

PATH = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@contextmanager
def browser():
    flags = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic"]
    with sync_playwright() as driver:
        yield (launched := driver.chromium.launch(executable_path=PATH, args=flags))
        launched.close()


def upload(page, button, name, content):
    chooser = page.get_by_role("button", name=button).locator("../input")
    chooser.set_input_files({"name": name, "mimeType": "", "buffer": content})


def box(page, label):
    """Where a control's words or number are typed."""
    return page.locator(f'div:has(> div label:text-is("{label}"))').last.locator("input:visible")


def choose(page, label, option):
    box(page, label).click()
    page.get_by_role("option", name=option).click()
