"""Triangle meshes. Fits see points spread over them, and the style goes into their textures."""
