"""The names of the axes, which say which way is up."""

from typing import Literal

Axis = Literal["x", "y", "z", "-x", "-y", "-z"]
