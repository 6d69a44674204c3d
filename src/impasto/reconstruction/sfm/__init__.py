"""Structure from motion: the poses of photos, or of a video's frames."""
