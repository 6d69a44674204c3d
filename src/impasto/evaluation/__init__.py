"""The measures of a result: style score and rank, content, and consistency between views."""
