"""The studio: a local page for trying styles. It only calls the Python API."""

from impasto.studio.app import Studio

__all__ = ["Studio"]
