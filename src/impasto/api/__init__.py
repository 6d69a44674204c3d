"""The verbs. Each checks all that it was given before it loads a model or writes a file."""
