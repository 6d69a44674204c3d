"""Generated scenes and shapes: the demo, ground truth for tests, training data."""
