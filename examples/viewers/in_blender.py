"""Run by Blender for shoot.py: one mesh under an even white sky."""

import json
import math
import sys

import bpy
import numpy as np
from mathutils import Matrix

np.bool = np.bool_  # Blender 3.4's glTF importer needs the old name.
view = json.loads(sys.argv[-1])
bpy.ops.wm.read_factory_settings(use_empty=True)
importer = bpy.ops.wm.obj_import if view["file"].endswith(".obj") else bpy.ops.import_scene.gltf
importer(filepath=view["file"])
bpy.ops.object.camera_add()
scene, camera = bpy.context.scene, bpy.context.object
camera.matrix_world = Matrix.Rotation(math.pi / 2, 4, "X") @ Matrix(view["pose"])
camera.data.angle, camera.data.clip_start = view["fov"], view["reach"] / 100
scene.camera, scene.world = camera, bpy.data.worlds.new("sky")
scene.world.color, scene.view_settings.view_transform = (1, 1, 1), "Standard"
scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 16, False
scene.render.resolution_x = scene.render.resolution_y = view["side"]
scene.render.filepath, scene.render.film_transparent = view["picture"], True
bpy.ops.render.render(write_still=True)
