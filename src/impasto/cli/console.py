"""Results go to stdout; progress, notes and errors to stderr."""

import json
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import rich.progress
from rich.console import Console

from impasto.progress import OnProgress, Progress

_LOG_EVERY = 5.0
"""Seconds between lines of progress where stderr is not a terminal."""


def say(message: str) -> None:
    """One line, whatever characters a file name or prompt has put in it."""
    print(f"impasto: {_printable(message)}", file=sys.stderr)


def show(values: Mapping[str, Any], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(values, indent=2))
        return
    for name, value in values.items():
        print(f"{name.replace('_', ' '):<{max(map(len, values))}}  {_printable(_plain(value))}")


@contextmanager
def progress() -> Iterator[OnProgress]:
    """One bar at a time, with time left. It starts at the first report, after any downloads."""
    console = Console(stderr=True)
    bars = rich.progress.Progress(console=console, transient=True, disable=not console.is_terminal)
    logged = time.monotonic()

    def report(state: Progress) -> None:
        nonlocal logged
        if not bars.tasks or bars.tasks[0].description != state.stage:
            for task in bars.task_ids:
                bars.remove_task(task)
            bars.add_task(state.stage, total=state.total)
            bars.start()
        bars.update(bars.task_ids[0], completed=state.done)
        left = bars.tasks[0].time_remaining
        if not console.is_terminal and left and time.monotonic() - logged > _LOG_EVERY:
            logged = time.monotonic()
            say(f"{state.stage}: {state.done / state.total:.0%}, {left:.0f} s left")

    try:
        yield report
    finally:
        if console.is_terminal:
            bars.stop()


def _plain(value: Any) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case None | []:
            return "none"
        case float():
            return f"{value:.3f}" if abs(value) >= 0.1 else f"{value:.3g}"
        case list():
            return ", ".join(map(_plain, value))
        case dict():
            return ", ".join(f"{name} {_plain(part)}" for name, part in value.items())
    return str(value)


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " if c.isspace() else repr(c)[1:-1] for c in text)
