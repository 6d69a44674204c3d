"""The page's controls. All that a user typed or named reaches HTML through `escape`."""

import time
from collections.abc import Callable
from html import escape
from typing import get_args

import viser

from impasto.options import Quality
from impasto.progress import Progress
from impasto.studio.gizmo import Gizmo
from impasto.studio.server import assign

NOTHING_YET = "Nothing yet"
_TEXT = "padding: 0 10px 8px; font-size: 12px; overflow-wrap: anywhere"
_CODE = "user-select: all; white-space: pre-wrap; font-size: 11px"
_RED = "color: #ff9c8a"
_PALE = 70, 72, 80


class Panel:
    def __init__(self, server: viser.ViserServer, changed: Callable[[], None]) -> None:
        gui, self._pace = server.gui, ("", 0.0, 0)
        gui.configure_theme(
            dark_mode=True, show_logo=False, show_share_button=False, brand_color=(196, 112, 28)
        )
        server.scene.configure_environment_map(None)
        gui.main_panel.dock_right()
        gui.main_panel.set_width(330)
        side = gui.add_panel()
        self.gallery = side.add_tab("Quick styles")
        side.dock_left()
        side.set_width(280)
        with self.gallery:
            gui.add_html(_paragraph("Click one to try it on your capture."))

        self._capture = gui.add_html("")
        self.open = gui.add_upload_button("Open a cloud, splats or a mesh", color=_PALE)
        with gui.add_folder("Your own style"):
            self.form = gui.add_form(None)
            with self.form:
                self.prompt = gui.add_text(
                    "Words", "", hint="A material, a technique or a painter."
                )
                self.avoid = gui.add_text("Avoid", "", hint="Words to steer away from.")
            self.quality = gui.add_dropdown("Quality", get_args(Quality), initial_value="normal")
            self.mix = gui.add_slider(
                "Mix",
                0.0,
                0.9,
                0.1,
                0.0,
                hint="How much of the style now shown to mix into the next.",
            )
            self.paint = gui.add_button("Paint these words")
            self.example = gui.add_upload_button("Use a picture or a scan", color=_PALE)
        self._status = gui.add_html("")
        self._bar = gui.add_progress_bar(0, visible=False)
        self.cancel = gui.add_button("Cancel", color=_PALE, visible=False)
        with gui.add_folder("Result"):
            self.history: viser.GuiDropdownHandle[str] = gui.add_dropdown("History", [NOTHING_YET])
            self.strength = gui.add_slider("Strength", 0.0, 1.0, 0.01, 1.0)
            self.before = gui.add_checkbox("Show before", False)
            self.keep_colors = gui.add_checkbox(
                "Keep colours", False, hint="Take only the texture."
            )
            self.gizmo = Gizmo(server, changed)
            self._warning = gui.add_html("")
        with gui.add_folder("Save"):
            self.download = gui.add_button("Download the full file", disabled=True)
            self.tour = gui.add_button("Download a tour video", color=_PALE, disabled=True)
            self._command = gui.add_html("")
        for control in self.history, self.strength, self.before, self.keep_colors:
            control.on_update(lambda _: changed())

    def name_capture(self, name: str, details: str) -> None:
        self._capture.content = (
            f'<div style="{_TEXT}"><b>{escape(name)}</b><br>{escape(details)}</div>'
        )

    def say(self, message: str, *, failed: bool = False, done: float | None = None) -> None:
        """With `done`, from 0 to 1, there is a bar and a way to cancel."""
        look = _RED if failed else ""
        self._status.content = f'<div role="status" style="{_TEXT}; {look}">{escape(message)}</div>'
        assign(self._bar, 100 * (done or 0.0))
        self._bar.visible = self.cancel.visible = done is not None

    def report(self, progress: Progress) -> None:
        now, words = time.monotonic(), progress.stage
        stage, began, first = self._pace
        if progress.stage != stage or progress.done < first:
            self._pace = progress.stage, now, progress.done
        elif progress.done > first:
            left = (now - began) * (progress.total - progress.done) / (progress.done - first)
            words += f", {left:.0f} s left"
        self.say(words, done=progress.done / progress.total)

    def warn(self, message: str) -> None:
        """Of why the result cannot be shown as it is set."""
        self._warning.content = message and f'<div style="{_TEXT}; {_RED}">{escape(message)}</div>'

    def offer(self, command: str | None) -> None:
        """The downloads and the command of a result; None where there is none to save."""
        self.download.disabled = self.tour.disabled = command is None
        code = f'<div style="{_TEXT}; {_CODE}"><code>{escape(command or "")}</code></div>'
        self._command.content = _paragraph("The same from a shell:") + code if command else ""


def _paragraph(text: str) -> str:
    return f'<div style="{_TEXT}; opacity: 0.7">{text}</div>'
