"""`paint`: optimise a colour field and a palette for one capture, from words or a picture."""

from impasto.methods.paint.fitting import fit

__all__ = ["fit"]
