"""The studio in headless Chromium, on the lion's 342,000 points, with the models loaded.

Each time runs from the input event in the page to the arrival there of the new colours. The
points are not drawn, because without a GPU that is done in software, on the same cores.
"""

import statistics
import sys
from collections.abc import Callable
from pathlib import Path

from common import CAPTURES, main, table

from impasto.studio import Studio

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import chromium

# The socket lives in a worker, which hands each batch of messages to the page.
_WATCH = """
for (const kind of ["input", "click"]) addEventListener(kind, () => {
    window.asked = performance.now(); window.took = 0 }, true);
window.Worker = class extends Worker { constructor(...given) { super(...given);
    this.addEventListener("message", ({ data }) => {
        if (!window.took && data.messages?.some((message) => message.updates?.colors))
            window.took = performance.now() - window.asked }) } };
const draw = WebGL2RenderingContext.prototype.drawArrays;
WebGL2RenderingContext.prototype.drawArrays = function (mode, ...rest) {
    if (mode !== this.POINTS) draw.call(this, mode, ...rest) };
"""


def run(data: Path, out: Path) -> None:
    with Studio(data / CAPTURES["lion"]) as studio, chromium.browser() as browser:
        page = browser.new_page(viewport=dict(width=800, height=700))
        page.add_init_script(_WATCH)
        page.goto(studio.url)

        def seconds(act: Callable[[], None], then: Callable[[], None] = lambda: None) -> float:
            act()
            took = page.wait_for_function("window.took", polling=100, timeout=120_000).json_value()
            then()
            page.get_by_role("button", name="Cancel").wait_for(state="hidden")
            page.wait_for_timeout(700)
            return took / 1000

        tiles, strength = page.locator(".gallery label"), chromium.box(page, "Strength")
        paint, cancel = (page.get_by_role("button", name=n) for n in ("Paint these", "Cancel"))
        times = {
            "A shipped style": [seconds(tiles.nth(n).click) for n in range(6)],
            "The strength slider": [
                seconds(lambda n=n: strength.fill(f"0.{n}")) for n in range(4, 10)
            ],
            "The first update of `paint`": [seconds(paint.click, cancel.click) for _ in range(6)],
        }
    row = table("Action", "Median of 5, s", "Slowest, s", "The first time, s")
    for action, (first, *rest) in times.items():
        row(action, f"{statistics.median(rest):.2f}", f"{max(rest):.2f}", f"{first:.2f}")


if __name__ == "__main__":
    main(run)
