"""Data, loops and checkpoints for training the networks."""
