"""The shipped styles, as swatches to click."""

import base64
import io
from collections.abc import Callable
from html import escape

import viser
from PIL import Image

from impasto.arrays import U8

_STYLE = """
.gallery { display: grid; grid-template-columns: repeat(auto-fill, minmax(76px, 1fr)); gap: 8px;
  padding: 4px 10px 12px; font-size: 11px; line-height: 1.2; text-align: center }
.gallery label { cursor: pointer }
.gallery img { display: block; width: 100%; border-radius: 6px; margin-bottom: 3px }
.gallery label:hover img { outline: 2px solid #ffbe5a }
"""


def add_gallery(gui: viser.GuiApi, swatches: dict[str, U8], pick: Callable[[str], None]) -> None:
    """viser's pictures cannot be clicked, so each is the label of a hidden button."""
    tiles, hidden = [], []
    for name, swatch in swatches.items():
        button = gui.add_button(name)
        button.on_click(lambda event: pick(event.target.label))
        Image.fromarray(swatch).save(file := io.BytesIO(), "JPEG", quality=88)
        encoded = base64.b64encode(file.getvalue()).decode()
        picture = f'<img alt="" src="data:image/jpeg;base64,{encoded}">'
        tiles.append(f'<label for="{button._impl.uuid}">{picture}{escape(name)}</label>')
        hidden.append(f'div:has(> [id="{button._impl.uuid}"])')
    style = f"<style>{_STYLE}{', '.join(hidden)} {{ display: none }}</style>"
    gui.add_html(f'{style}<div class="gallery">{"".join(tiles)}</div>')
