"""Files of Gaussian splats, as tables with the same decoded columns."""
