"""What each control does."""

import time
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import RLock
from typing import Any, Self

import viser

import impasto
from impasto import formats
from impasto.api.demo import demo_island
from impasto.api.inputs import PathInput, default_output
from impasto.api.styles import prepare, swatches
from impasto.axes import Axis
from impasto.capture import Capture
from impasto.errors import Cancelled, InputError
from impasto.options import Options, Subject
from impasto.progress import OnProgress, Progress, ignore
from impasto.restyling.restyling import Restyling
from impasto.studio import files
from impasto.studio.gallery import add_gallery
from impasto.studio.history import History
from impasto.studio.orders import Order, Part
from impasto.studio.panel import NOTHING_YET, Panel
from impasto.studio.server import Server, assign
from impasto.studio.viewport import Viewport
from impasto.studio.worker import Job, Worker

_LIVE_SECONDS = 1.5
_NONE = "", "none", "null"
"""Words to avoid that the command line, too, would read as none."""


class Studio:
    """Serves until it is closed. All its browser tabs show the same work."""

    def __init__(
        self,
        capture: PathInput | None = None,
        *,
        host: str = "127.0.0.1",
        port: int = 0,
        up: Axis | None = None,
        subject: Subject | None = None,
        device: str | None = None,
        on_progress: OnProgress = ignore,
    ) -> None:
        self._options: dict[str, Any] = {"up": up, "subject": subject, "device": device}
        self._viewing = Options(**self._options)
        if device:
            from impasto.devices import choose_device  # PyTorch would delay the page.

            choose_device(device)
        name = Path("island.ply" if capture is None else capture)
        opened = demo_island() if capture is None else impasto.load(name, on_progress=on_progress)
        opened.layout(self._viewing)  # Whatever it refuses is refused before a server starts.
        self._server, self._files, self._lock = Server(host, port), files.Files(), RLock()
        self._live: Restyling | None = None
        self._viewport: Viewport | None = None
        self._picks: dict[str, Job] = {}
        self._fitting, self._drawn = False, 0.0
        self._work, self._drawing = Worker(self._watch, self._ended), Worker(ignore, self._drew)
        self._gallery = Worker(ignore, lambda failure: self._ended(failure) if failure else None)
        self._panel = Panel(self._server, self._redraw)
        self._show(opened, name)
        self._gallery.start(self._fill_gallery)
        self._work.start(self._prepare)
        self._connect()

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
            assign(self._panel.prompt, name)
            self._work.start(self._picks[name])

        pictures = swatches(self._viewing.device)
        for name in pictures:
            self._picks[name] = partial(self._fit, Part("text", name), method="clip3dstyler")
        with self._panel.gallery:
            add_gallery(self._server.gui, pictures, pick)

    def _refuse(self, name: str) -> None:
        self._panel.say(
            f"{name}: is over the {files.MOST_BYTES / 2**30:.3g} GB that can be uploaded. "
            "Start the studio on it instead.",
            failed=True,
        )

    def _open(self, upload: viser.UploadedFile, report: OnProgress) -> None:
        report(Progress("Opening", 0, 2))
        path = self._files.keep(upload.name, upload.content)
        capture = impasto.load(path)
        capture.layout(self._viewing)
        report(Progress("Opening", 1, 2))
        self._show(capture, Path(path.name))
        self._prepare(report)

    def _show(self, capture: Capture, name: Path) -> None:
        viewport, summary = Viewport(self._server, capture, self._viewing), capture.source.summary
        with self._lock:
            if self._viewport:
                self._viewport.remove()
            self._capture, self._name, self._viewport = capture, name, viewport
            self._history = History()
            self._panel.history.options = [NOTHING_YET]
        self._panel.gizmo.reset()
        details = summary.format if capture.files else "A generated scene"
        self._panel.name_capture(name.absolute().name, f"{details}, {summary.count:,} points")

    def _prepare(self, report: OnProgress) -> None:
        """A quick style that is picked meanwhile needs this very work, so it does not stop it."""

        def watch(progress: Progress) -> None:
            try:
                report(progress)
            except Cancelled:
                if self._work.latest not in self._picks.values():
                    raise

        prepare(self._capture, on_progress=watch, **self._options)

    def _paint(self, report: OnProgress) -> None:
        self._fit(Part("text", self._panel.prompt.value), report, avoid=self._avoid)

    def _imitate(self, upload: viser.UploadedFile, report: OnProgress) -> None:
        path = self._files.keep(upload.name, upload.content)
        if formats.is_capture(path):
            self._fit(Part("cloud", path), report)
        else:
            self._fit(Part("image", path), report, avoid=self._avoid)

    @property
    def _avoid(self) -> str | None:
        words = self._panel.avoid.value.strip()
        return None if words.lower() in _NONE else words

    def _fit(self, part: Part, report: OnProgress, **options: Any) -> None:
        panel = self._panel
        report(Progress("Starting", 0, 1))
        order = Order((part,), self._options | {"quality": panel.quality.value} | options)
        if panel.mix.value and (shown := self._history.results.get(panel.history.value)):
            order = order.mixed_with(shown[0], panel.mix.value)
        self._fitting, self._drawn = True, 0.0
        assign(panel.before, False)
        panel.offer(None)
        try:
            result = impasto.stylize(self._capture, on_progress=report, **order.arguments())
            with self._lock:
                label = self._history.add(order, result.restyling)
                panel.history.options = list(self._history.results)
                assign(panel.history, label)
                assign(panel.mix, 0.0)
        finally:
            self._live, self._fitting = None, False
            self._redraw()

    def _send(self, client: viser.ClientHandle | None, tour: bool, report: OnProgress) -> None:
        assert client
        _, restyling = self._history.results[self._panel.history.value]
        result = impasto.apply(restyling, self._capture, **self._finish())
        name = default_output(self._name)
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
            order, restyling = self._history.results.get(self._panel.history.value, (None, None))
            finish = self._finish()
            order = None if self._fitting else order
            command = order.command(str(self._name), finish) if order else None
            try:
                shown = None if self._panel.before.value else self._live or restyling
                self._viewport.show(shown, **finish)
            except InputError:
                self._viewport.show(None)
                command = None
                raise
            finally:
                self._panel.offer(command)

    def _watch(self, progress: Progress) -> None:
        self._panel.report(progress)
        if progress.snapshot and time.monotonic() - self._drawn > _LIVE_SECONDS:
            self._live, self._drawn = progress.snapshot(), time.monotonic()
            self._redraw()

    def _ended(self, failure: Exception | None) -> None:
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
