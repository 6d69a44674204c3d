"""The exceptions that callers are meant to catch, and help with their wording."""

from collections.abc import Sequence


class InputError(ValueError):
    """Something that the user supplied cannot be used.

    The message is one line that names the file or option, the cause and the remedy.
    """


class Unwritable(InputError):
    """The fault is in the place written to, such as a full disk, and not in what was read."""


class Cancelled(Exception):
    """Raise this from a progress callback to stop the work. No partial file is left."""


def listed(names: Sequence[str], most: int = 8) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
