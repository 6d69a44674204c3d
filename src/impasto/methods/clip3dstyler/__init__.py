"""`clip3dstyler`: one trained network restyles any capture from words (Gao et al.)."""

from impasto.methods.clip3dstyler.decoded import Decoded
from impasto.methods.clip3dstyler.fitting import fit

__all__ = ["Decoded", "fit"]
