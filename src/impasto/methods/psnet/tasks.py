"""From a capture, a style and options to the problems to solve. All refusals are made here."""

from dataclasses import dataclass
from pathlib import Path

from impasto.arrays import F32
from impasto.axes import Axis
from impasto.capture import Capture
from impasto.errors import InputError
from impasto.methods.psnet.architecture import Property
from impasto.methods.psnet.branch import Branch, load_branches
from impasto.methods.psnet.frame import Frame, signed
from impasto.methods.psnet.problem import Problem
from impasto.methods.psnet.properties import Color, Geometry
from impasto.options import Options, Viewing
from impasto.psnet_settings import PSNetSettings
from impasto.style import Style, pooled

_MOST_FEATURES = 10**9
"""What the points solver may hold on a CPU. With gradients, they take about 12 GB."""


@dataclass(frozen=True, eq=False)
class Task:
    changed: Property
    space: Geometry | Color
    problem: Problem


def pose(capture: Capture, style: Style, options: Options) -> list[Task]:
    """One task for each property that `options.change` names."""
    _check_style(style, options)
    settings, tasks = options.psnet, []

    def add(changed: Property, space: Geometry | Color, target: F32, alpha: float) -> None:
        layers = tuple(settings.content_layers), tuple(settings.style_layers)
        branch = _branch(settings, changed)
        problem = Problem(branch, space.read(capture.sample), target, alpha, *layers)
        _check_size(problem, capture, options)
        tasks.append(Task(changed, space, problem))

    # A Gram matrix is a mean over points, so pooling the styles' points mixes their matrices.
    if options.change != "color":
        shapes = [(_geometry(c, settings.style_up).read(c.sample), w) for c, w in style.clouds]
        add("geometry", _geometry(capture, options.up), pooled(shapes), settings.geometry_weight)
    if options.change != "geometry":
        palettes = [(cloud.colors, weight) for cloud, weight in style.clouds]
        palettes += [(image.reshape(-1, 3), weight) for image, weight in style.images]
        add("color", Color(), signed(pooled(palettes)), settings.color_weight)
    return tasks


def _geometry(capture: Capture, up: Axis | None) -> Geometry:
    # These load SciPy, which a change of colour alone can do without.
    from impasto.rendering.sketch import Sketch
    from impasto.rendering.upright import axis_vector, estimate_up

    if up:
        direction = axis_vector(up)
    elif capture.scene or capture.sample.gaussians is not None:
        direction = capture.layout(Viewing()).up
    else:  # What the layout would find, without the rest of its work.
        direction = estimate_up(Sketch.from_points(capture.positions, capture.colors))
    return Geometry(Frame.around(capture.sample.positions, direction))


def _branch(settings: PSNetSettings, changed: Property) -> Branch:
    branches = load_branches(None if settings.branches is None else Path(settings.branches))
    if changed not in branches:
        raise InputError(
            f"{settings.branches}: has no separate {changed} branch. Train with late fusion."
        )
    depth = len(branches[changed].layers)
    if (deepest := max(*settings.content_layers, *settings.style_layers)) > depth:
        raise InputError(f"--psnet: there is no layer {deepest}. Choose layers from 1 to {depth}.")
    return branches[changed]


def _check_style(style: Style, options: Options) -> None:
    style.check_for("psnet", options)  # `transfer` is also called directly.
    if any(image.size <= 3 for image, _ in style.images):
        raise InputError("--image: a single pixel has no palette. Give a larger picture.")
    for cloud, _ in style.clouds:
        if options.change != "geometry" and not cloud.has_color:
            raise InputError(
                f"{cloud.name}: has no colours to give. Use --change geometry, or another cloud."
            )


def _check_size(problem: Problem, capture: Capture, options: Options) -> None:
    if options.psnet.solver == "points" and options.device in (None, "cpu"):
        channels = sum(len(layer.bias) for layer in problem.branch.layers[: problem.depth])
        if max(len(problem.content), len(problem.style)) * channels > _MOST_FEATURES:
            raise InputError(
                f"{capture.name}: it or its style has too many points for the points solver at "
                f"layer {problem.depth}. Use --psnet.solver cells, or fewer points."
            )
