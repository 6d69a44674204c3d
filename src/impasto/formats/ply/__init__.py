"""PLY, in text and in both byte orders."""
