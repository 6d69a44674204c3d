"""Rasterisers, the choice of viewpoints, camera paths, pictures and video."""
