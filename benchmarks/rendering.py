"""A 720p frame of a million points, beside VTK's software OpenGL if that is installed.

VTK needs `pip install vtk` and the system's OSMesa library.
"""

import os
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from common import CAPTURES, main, table

import impasto
from impasto.geometry.camera import Camera
from impasto.options import Viewing
from impasto.synthetic.island import island

SIZE = (1280, 720)
Draw = Callable[[Camera], np.ndarray]


def ours(capture: impasto.Capture) -> Draw:
    colors = capture.colors[capture.surface.rows]
    return lambda camera: capture.surface.render(camera, colors).as_bytes()


def vtk_points(capture: impasto.Capture) -> Draw:
    """Hard squares of 2 px with no anti-aliasing, the least work that closes the surface."""
    os.environ["VTK_DEFAULT_OPENGL_WINDOW"] = "vtkOSOpenGLRenderWindow"
    import vtk
    from vtk.util.numpy_support import numpy_to_vtk, vtk_to_numpy

    points, cloud = vtk.vtkPoints(), vtk.vtkPolyData()
    points.SetData(numpy_to_vtk(capture.positions, deep=True))
    cloud.SetPoints(points)
    cloud.GetPointData().SetScalars(
        numpy_to_vtk((capture.colors * 255).astype(np.uint8), deep=True)
    )
    mapper, actor = vtk.vtkPointGaussianMapper(), vtk.vtkActor()
    mapper.SetInputData(cloud)
    mapper.SetScaleFactor(0)
    mapper.EmissiveOff()
    actor.SetMapper(mapper)
    actor.GetProperty().SetPointSize(2)
    renderer, window = vtk.vtkRenderer(), vtk.vtkRenderWindow()
    renderer.AddActor(actor)
    window.AddRenderer(renderer)
    window.SetOffScreenRendering(True)
    window.SetMultiSamples(0)
    window.SetSize(*SIZE)

    def draw(camera: Camera) -> np.ndarray:
        view = renderer.GetActiveCamera()
        view.SetPosition(*camera.eye)
        view.SetFocalPoint(*camera.eye + camera.rotation[2])
        view.SetViewUp(*-camera.rotation[1])
        view.SetViewAngle(2 * np.degrees(np.arctan(camera.cy / camera.fy)))
        renderer.ResetCameraClippingRange()
        window.Render()
        pixels = vtk.vtkUnsignedCharArray()
        window.GetPixelData(0, 0, SIZE[0] - 1, SIZE[1] - 1, 1, pixels, 0)
        return vtk_to_numpy(pixels).reshape(SIZE[1], SIZE[0], 3)[::-1].copy()

    return draw


def milliseconds(draw: Draw, cameras: list[Camera]) -> float:
    assert draw(cameras[0]).std() > 5, "the renderer drew nothing"
    times = []
    for camera in cameras:
        started = time.perf_counter()
        draw(camera)
        times.append(time.perf_counter() - started)
    return 1000 * float(np.median(times))


def run(data: Path, out: Path) -> None:
    renderers = {"Impasto": ours} | ({"VTK": vtk_points} if find_spec("vtk") else {})
    row = table("Cloud", "Points", *(f"{label}, ms" for label in renderers))
    for name, source in ("island", island().points(1_000_000)), ("beach", data / CAPTURES["beach"]):
        capture = impasto.load(source)
        cameras = capture.layout(Viewing()).tour(24, SIZE)
        times = [f"{milliseconds(make(capture), cameras):.0f}" for make in renderers.values()]
        row(name, f"{len(capture.positions):,}", *times)


if __name__ == "__main__":
    main(run)
