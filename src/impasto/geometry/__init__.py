"""Cameras, points and neighbourhoods. No input or output."""
