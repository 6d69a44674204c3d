"""Work done off the page's thread, of which only the latest request matters."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from impasto.errors import Cancelled
from impasto.progress import OnProgress, Progress

Job = Callable[[OnProgress], object]


class Worker:
    """Runs one job at a time. A job stops at its next report once it is cancelled or replaced."""

    def __init__(self, watch: OnProgress, ended: Callable[[Exception | None], None]) -> None:
        self._watch, self._ended = watch, ended
        self._thread, self._stop = ThreadPoolExecutor(1, "impasto-studio"), Event()
        self.latest: Job | None = None

    def start(self, job: Job) -> None:
        stop = Event()
        earlier, self._stop, self.latest = self._stop, stop, job
        earlier.set()
        self._thread.submit(self._run, job, stop)

    def cancel(self) -> None:
        self.latest = None
        self._stop.set()

    def close(self) -> None:
        self.cancel()
        self._thread.shutdown(cancel_futures=True)

    def _run(self, job: Job, stop: Event) -> None:
        def report(progress: Progress) -> None:
            if stop.is_set():
                raise Cancelled
            self._watch(progress)

        failure = None
        try:
            if stop.is_set():
                raise Cancelled
            job(report)
        except Exception as error:  # The page says what it was, and goes on.
            failure = error
        if stop is self._stop:
            self._ended(failure)
