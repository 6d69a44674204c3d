"""What each control does."""

import time
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import RLock
from typing import Any, Self

import viser
from PIL import Image

import impasto
from impasto.api.demo import demo_island
from impasto.api.inputs import CaptureInput, default_output
from impasto.api.styles import prepare, swatches
from impasto.capture import Capture
from impasto.errors import Cancelled, InputError
from impasto.progress import OnProgress, Progress, ignore
from impasto.restyling.restyling import Restyling
from impasto.studio import files
from impasto.studio.gallery import add_gallery
from impasto.studio.orders import Order, Part
from impasto.studio.panel import NOTHING_YET, Panel
from impasto.studio.server import Server
from impasto.studio.viewport import Viewport
from impasto.studio.worker import Worker

_KEPT = 30
"""The length of the history."""
_LIVE_SECONDS = 1.5


class Studio:
    """Serves until it is closed. All its browser tabs show the same work.

    `options` are those of `stylize`, for every fit.
    """

    def __init__(
        self,
        capture: CaptureInput | None = None,
        *,
        host: str = "127.0.0.1",
        port: int = 0,
        on_progress: OnProgress = ignore,
        **options: Any,
    ) -> None:
        viewing = impasto.Options(**options)
        opened = (
            demo_island() if capture is None else impasto.load(capture, on_progress=on_progress)
        )
        opened.layout(viewing)
        self._server, self._files, self._options = Server(host, port), files.Files(), options
        self._viewing, self._lock = viewing, RLock()
        self._history: dict[str, tuple[Order, Restyling]] = {}
        self._live: Restyling | None = None
        self._viewport: Viewport | None = None
        self._stage, self._began, self._drawn, self._fits = "", (0.0, 0), 0.0, 0
        self._work, self._drawing = Worker(self._watch, self._ended), Worker(ignore, self._drew)
        self._panel = Panel(self._server, self._redraw)
        self._show(opened, "island.ply" if capture is None else opened.name, demo=capture is None)
        self._connect()
        self._gallery = Worker(ignore, lambda failure: failure and self._ended(failure))
        self._gallery.start(self._fill_gallery)

    @property
    def url(self) -> str:
        host, port = self._server.address
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    def close(self) -> None:
        for worker in self._gallery, self._work, self._drawing:
            worker.close()
        self._server.stop()
        self._files.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _connect(self) -> None:
        panel, start = self._panel, self._work.start
        self._server.limit_uploads(files.MOST_BYTES, self._refuse)
        panel.open.on_upload(lambda _: start(partial(self._open, panel.open.value)))
        panel.example.on_upload(lambda _: start(partial(self._imitate, panel.example.value)))
        panel.paint.on_click(lambda _: start(self._paint))
        panel.form.on_submit(lambda _: start(self._paint))
        panel.cancel.on_click(lambda _: self._work.cancel())
        panel.download.on_click(lambda event: start(partial(self._send, event.client, False)))
        panel.tour.on_click(lambda event: start(partial(self._send, event.client, True)))

    def _fill_gallery(self, _: OnProgress) -> None:
        def pick(name: str) -> None:
            self._panel.prompt.value = name
            self._work.start(partial(self._fit, Part("text", name), method="clip3dstyler"))

        pictures = swatches(self._viewing.device)
        with self._panel.gallery:
            add_gallery(self._server.gui, pictures, pick)

    def _refuse(self, name: str) -> None:
        self._panel.say(
            f"{name}: is over the {files.MOST_BYTES / 2**30:.3g} GB that can be uploaded. "
            "Start the studio on it instead.",
            failed=True,
        )

    def _open(self, upload: viser.UploadedFile, report: OnProgress) -> None:
        report(Progress("Opening", 0, 1))
        path = self._files.keep(upload.name, upload.content)
        self._show(impasto.load(path), path.name)

    def _show(self, capture: Capture, name: str, *, demo: bool = False) -> None:
        viewport, summary = Viewport(self._server, capture, self._viewing), capture.source.summary
        with self._lock:
            if self._viewport:
                self._viewport.remove()
            self._capture, self._name, self._viewport = capture, name, viewport
            self._history.clear()
            self._panel.history.options = [NOTHING_YET]
        self._panel.gizmo.reset()
        details = "A generated scene, as from impasto demo" if demo else summary.format
        self._panel.name_capture(Path(name).name, f"{details}, {summary.count:,} points")
        self._work.start(lambda report: prepare(capture, on_progress=report, **self._options))

    def _paint(self, report: OnProgress) -> None:
        words, avoid = self._panel.prompt.value, self._panel.avoid.value.strip() or None
        self._fit(Part("text", words), report, avoid=avoid)

    def _imitate(self, upload: viser.UploadedFile, report: OnProgress) -> None:
        path = self._files.keep(upload.name, upload.content)
        picture = path.suffix.lower() in {*Image.registered_extensions(), ".heic", ".heif"}
        self._fit(Part("image" if picture else "cloud", path), report)

    def _fit(self, part: Part, report: OnProgress, **options: Any) -> None:
        panel = self._panel
        report(Progress("Starting", 0, 1))
        order = Order((part,), self._options | {"quality": panel.quality.value} | options)
        if panel.mix.value and (shown := self._history.get(panel.history.value)):
            order = order.mixed_with(shown[0], panel.mix.value)
        panel.before.value = False
        try:
            result = impasto.stylize(self._capture, on_progress=report, **order.arguments())
            with self._lock:
                self._fits += 1
                label = f"{self._fits}. {order.title}"
                earlier = list(self._history.items())[: _KEPT - 1]
                self._history = dict([(label, (order, result.restyling)), *earlier])
                panel.history.options = list(self._history)
                panel.history.value = label
        finally:
            self._live = None
            self._redraw()

    def _send(self, client: viser.ClientHandle | None, tour: bool, report: OnProgress) -> None:
        assert client
        _, restyling = self._history[self._panel.history.value]
        result = impasto.apply(restyling, self._capture, **self._finish())
        name = default_output(Path(self._capture.name if result.scene else self._name))
        write: Callable[[Path], object] = partial(result.save, on_progress=report)
        if tour:
            name, viewing = name.with_suffix(".mp4"), self._viewing
            write = partial(
                impasto.render, result, up=viewing.up, subject=viewing.subject, on_progress=report
            )
        client.send_file_download(*self._files.fetch(name.name, write), save_immediately=True)

    def _finish(self) -> dict[str, Any]:
        assert self._viewport
        return {
            "strength": round(self._panel.strength.value, 2),
            "keep_colors": self._panel.keep_colors.value,
            "region": self._panel.gizmo.region(self._viewport),
        }

    def _redraw(self) -> None:
        if self._viewport:
            self._drawing.start(self._draw)

    def _draw(self, _: OnProgress) -> None:
        with self._lock:
            assert self._viewport
            order, restyling = self._history.get(self._panel.history.value, (None, None))
            finish = self._finish()
            self._panel.offer(order and order.command(self._name, finish))
            try:
                shown = None if self._panel.before.value else self._live or restyling
                self._viewport.show(shown, **finish)
            except InputError:
                self._viewport.show(None)
                raise

    def _watch(self, progress: Progress) -> None:
        now, words = time.monotonic(), progress.stage
        if progress.stage != self._stage:
            self._stage, self._began, self._drawn = progress.stage, (now, progress.done), 0.0
        elif progress.done > self._began[1]:
            pace = (now - self._began[0]) / (progress.done - self._began[1])
            words += f", {pace * (progress.total - progress.done):.0f} s left"
        self._panel.say(words, done=progress.done / progress.total)
        if progress.snapshot and now - self._drawn > _LIVE_SECONDS:
            self._live, self._drawn = progress.snapshot(), now
            self._redraw()

    def _ended(self, failure: Exception | None) -> None:
        self._stage = ""
        if isinstance(failure, Cancelled):
            self._panel.say("Cancelled.")
        else:
            self._panel.say(self._explained(failure), failed=bool(failure))

    def _drew(self, failure: Exception | None) -> None:
        self._panel.warn(self._explained(failure))

    def _explained(self, failure: Exception | None) -> str:
        if failure is None or isinstance(failure, Cancelled):
            return ""
        if isinstance(failure, InputError):
            return self._files.unplaced(str(failure))
        traceback.print_exception(failure)
        return f"That failed ({type(failure).__name__}). The terminal has the details."
