"""Rows of numbers, as text or as records, read and edited in place. Several formats share them."""
