"""The exceptions that callers are meant to catch."""


class InputError(ValueError):
    """Something that the user supplied cannot be used.

    The message is one line that names the file or option, the cause and the remedy.
    """


class Cancelled(Exception):
    """Raise this from a progress callback to stop the work. Nothing is written."""
