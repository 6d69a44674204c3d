"""The command line. It only parses, calls the Python API and prints."""

import signal
import sys
from collections.abc import Sequence

from cyclopts import CycloptsError

from impasto.cli.app import app
from impasto.cli.console import say
from impasto.errors import InputError


def main(arguments: Sequence[str] | None = None) -> None:
    # A kill unwinds like Ctrl-C, so that scratch files are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(arguments, exit_on_error=False, print_error=False, result_action="return_value")
    except CycloptsError as error:
        say(f"error: {error} See --help.")
        sys.exit(2)
    except InputError as error:
        say(f"error: {error}")
        sys.exit(2)
    except ChildProcessError as error:
        say(f"error: {error}")
        sys.exit(1)
    except (KeyboardInterrupt, SystemError) as error:
        if not _is_interrupt(error):
            raise
        say("interrupted")
        sys.exit(130)


def _is_interrupt(error: BaseException | None) -> bool:
    """One that lands inside a numba kernel comes out wrapped in SystemErrors."""
    while isinstance(error, SystemError):
        error = error.__cause__
    return isinstance(error, KeyboardInterrupt)
