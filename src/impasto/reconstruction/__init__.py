"""From photos, a video or a posed project to a scene folder: poses, stereo, then fusion."""
