"""A colour space in which light and shade can change apart from hue."""

import torch

RGB_FROM_OPPONENT = torch.tensor([[1.0, 1.0, -0.6], [1.0, -0.2, 0.5], [1.0, -1.0, -0.6]])
"""Its columns are luminance, red against blue, and green against magenta."""
