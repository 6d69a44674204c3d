"""Restyle 3D captures from words, a picture or another scan."""
