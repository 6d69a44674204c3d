"""The studio in a real browser."""

import io
import shlex
from dataclasses import replace

import chromium
import numpy as np
import pytest
import shapes
from chromium import box, choose, upload
from formats import other_files
from PIL import Image
from playwright.sync_api import expect

import impasto
from impasto.api import show
from impasto.cli import main
from impasto.methods.paint import recipe
from impasto.studio import Studio, files

pytestmark = pytest.mark.skipif(not chromium.PATH, reason="needs Chromium on the PATH")
PATIENCE = 60_000
expect.set_options(timeout=PATIENCE)
POINTS = shapes.monument(600)
POINTS = replace(POINTS, colors=POINTS.colors[:, [0, 0, 0]])
LAVA = "molten lava and glowing embers"
ODD = "<img src=x onerror=alert(1)> $(echo) 'a' {b} *c*"


@pytest.fixture(scope="module")
def browser():
    with chromium.browser() as launched:
        yield launched


@pytest.fixture
def page(browser, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(files, "MOST_BYTES", 1 << 20)
    impasto.load(POINTS).save("scan.ply")
    with (
        Studio("scan.ply") as studio,
        browser.new_page(viewport=dict(width=1100, height=1000)) as page,
    ):
        page.set_default_timeout(PATIENCE)
        page.goto(studio.url)
        page.add_style_tag(content=".mantine-Notifications-root { display: none }")
        yield page


def until_warmth(page, test):
    """Wait until red less blue, in the middle of the model, passes `test`."""
    for _ in range(150):
        shot = Image.open(
            io.BytesIO(page.screenshot(clip=dict(x=500, y=450, width=50, height=100)))
        )
        red, _, blue = np.asarray(shot.convert("RGB")).mean(axis=(0, 1))
        if test(red - blue):
            return red - blue
        page.wait_for_timeout(200)
    pytest.fail(f"the model's warmth stayed at {red - blue}")


def download(page, button):
    with page.expect_download() as waiting:
        page.get_by_role("button", name=button).click()
    return waiting.value.suggested_filename, waiting.value.path()


def test_open_restyle_slide_and_download_what_the_command_gives(page, tmp_path, monkeypatch):
    name = f"-{ODD}.ply"
    impasto.load(POINTS[::2]).save(name)
    upload(page, "Open a cloud", name, (tmp_path / name).read_bytes())
    expect(page.locator("b", has_text=name)).to_be_visible()
    page.locator(".gallery label", has_text=LAVA).click()
    command = page.locator("code")
    expect(command).to_contain_text("clip3dstyler")
    full = until_warmth(page, lambda warmth: warmth > 25)
    page.get_by_label("Show before").check()
    none = until_warmth(page, lambda warmth: warmth < 15)
    page.get_by_label("Show before").uncheck()
    box(page, "Strength").fill("0.5")
    until_warmth(page, lambda warmth: abs(warmth - (full + none) / 2) < 0.15 * (full - none))

    choose(page, "Region", "Outside a sphere")
    expect(command).to_contain_text("--strength 0.5 --region not:sphere:")
    saved_as, path = download(page, "Download the full file")
    assert saved_as.endswith("-styled.ply")
    main([*shlex.split(command.inner_text())[1:], "-o", "again.ply"])
    assert path.read_bytes() == (tmp_path / "again.ply").read_bytes()
    before, after = (impasto.load(file).points() for file in (name, "again.ply"))
    assert (after.positions == before.positions).all()
    assert 0.3 < (after.colors != before.colors).any(axis=1).mean() < 0.97

    monkeypatch.setitem(show.render.__kwdefaults__, "frames", 2)
    saved_as, path = download(page, "Download a tour")
    assert saved_as.endswith(".mp4") and path.read_bytes()[4:8] == b"ftyp"
    assert not page.locator("img[src=x]").count()


def test_painting_shows_progress_can_be_cancelled_and_leaves_a_history(page, monkeypatch):
    status, command, usual = page.get_by_role("status"), page.locator("code"), recipe.TEXT["normal"]
    monkeypatch.setitem(recipe.TEXT, "normal", replace(usual, steps=10_000))
    box(page, "Words").fill(LAVA)
    box(page, "Words").press("Enter")
    expect(status).to_contain_text("s left")
    until_warmth(page, lambda warmth: warmth > 25)
    page.get_by_role("button", name="Cancel").click()
    expect(status).to_have_text("Cancelled.")
    until_warmth(page, lambda warmth: warmth < 15)
    expect(page.get_by_role("button", name="Download the full file")).to_be_disabled()

    monkeypatch.setitem(recipe.TEXT, "normal", replace(usual, steps=2))
    words = "<b>moss</b> $(echo) 'a'"
    box(page, "Words").fill(words)
    page.get_by_role("button", name="Paint these words").click()
    expect(command).to_contain_text(shlex.quote(words))
    upload(page, "Use a picture", "scan.pcd", other_files.pcd("binary"))
    expect(command).to_contain_text("--cloud scan.pcd")
    choose(page, "History", "1. <b>moss")
    expect(command).to_contain_text("--text")
    box(page, "Mix").fill("0.3")
    box(page, "Words").fill(LAVA)
    box(page, "Words").press("Enter")
    expect(command).to_contain_text(f"--text-weight 0.3 --text '{LAVA}' --text-weight 0.7")
    expect(box(page, "Mix")).to_have_value("0")


def test_errors_appear_as_text_and_the_page_goes_on(page):
    status = page.get_by_role("status")
    page.get_by_role("button", name="Paint these words").click()
    expect(status).to_contain_text("the prompt has no words")
    upload(page, "Open a cloud", f"{ODD}.laz", b"not a scan")
    expect(status).to_contain_text(f"{ODD}.laz: ")
    assert status.inner_text().startswith("<img") and not page.locator("img[src=x]").count()
    upload(page, "Open a cloud", "big.ply", bytes(files.MOST_BYTES + 1))
    expect(status).to_contain_text("big.ply: is over the")
    expect(page.get_by_role("button", name="Open a cloud")).to_be_enabled()
    upload(page, "Open a cloud", "fine.splat", other_files.splat())
    expect(page.locator("b", has_text="fine.splat")).to_be_visible()
