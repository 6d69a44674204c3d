"""Draw Figures 3 to 10 of the PSNet paper from any clouds and pictures. Needs matplotlib.

    python examples/psnet_figures.py --content A.ply B.ply --style C.ply D.ply \
        --image E.jpg F.jpg --scene G.laz --up y -o figures

Figures 9 and 10 also need the ablation models: --early-fusion and --shared-layers take the
branches.safetensors that `impasto train psnet` writes for the recipes of those names.
"""

import argparse
from itertools import cycle
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import impasto
from impasto.formats.pictures import read_picture
from impasto.methods.psnet.architecture import COLUMNS
from impasto.methods.psnet.branch import load_branches
from impasto.methods.psnet.frame import Frame, signed
from impasto.methods.psnet.optimizers import RULES
from impasto.methods.psnet.point_solver import solve_on_points
from impasto.methods.psnet.problem import Problem
from impasto.options import Viewing
from impasto.psnet_settings import PSNetSettings

# Throughout, a cloud is an array [N, 6] in the network's frame, with its rows in random order.
PAPER_WEIGHTS = {"geometry": 1, "color": 100}
LAYERS = (1, 2, 3, 4)


def read_cloud(path, up):
    capture = impasto.load(path)
    positions = capture.sample.positions
    frame = Frame.around(positions, capture.layout(Viewing(up=up)).up)
    cloud = np.hstack([frame.to_network(positions), signed(capture.colors)])
    return np.random.default_rng(0).permutation(cloud)


def on_cells(content, style, change, **settings):
    """Impasto's default solver, with the paper's weights unless others are given."""

    def load(cloud):
        return impasto.load(cloud[:, :3], (cloud[:, 3:] + 1) / 2)

    weights = {f"{name}_weight": alpha for name, alpha in PAPER_WEIGHTS.items()}
    points = impasto.stylize(
        load(content),
        **{"image": style} if style.ndim == 3 else {"cloud": load(style)},
        method="psnet",
        change=change,
        up="y",
        psnet=PSNetSettings(style_up="y", **weights | settings),
    ).points()
    return np.hstack([points.positions, signed(points.colors)])


def on_points(content, style, name, alpha, *, layers=((1,), (1,)), branches=None, **settings):
    """The paper's procedure on the branch `name`: the new cloud, and the loss at each step."""
    columns, moving = COLUMNS[name], settings.pop("moving", slice(None))
    branch = load_branches(branches)[name]
    problem = Problem(branch, content[:, columns], style[:, columns], alpha, *layers)
    result = content.copy()
    result[:, columns], history = solve_on_points(
        problem, PSNetSettings(solver="points", **settings), moving=moving
    )
    return result, np.array(history)


def draw(axes, item, reach):
    """A picture as it is, or a cloud from above and to one side."""
    axes.axis("off")
    if item.ndim == 3:
        axes.imshow(item)
        return
    item = item[:200_000]
    flat = np.ptp(item[:, 1]) < 0.15 * np.ptp(item[:, 0])
    turn, tilt = np.radians([35, 60 if flat else 20])
    right = np.array([np.cos(turn), 0, -np.sin(turn)])
    toward = np.array([np.sin(turn) * np.cos(tilt), np.sin(tilt), np.cos(turn) * np.cos(tilt)])
    x, y, nearness = np.stack([right, np.cross(toward, right), toward]) @ item[:, :3].T
    order = np.argsort(nearness)
    colors = ((item[order, 3:] + 1) / 2).clip(0, 1)
    axes.scatter(x[order], y[order], c=colors, s=np.clip(2e4 / len(item), 0.4, 5), linewidths=0)
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")


def table(figure, rows, reach=1.55):
    """`rows` are lists of (title, cloud or picture)."""
    grid = figure.subplots(len(rows), len(rows[0]), squeeze=False)
    for row, cells in zip(grid, rows, strict=True):
        for axes, (title, item) in zip(row, cells, strict=True):
            draw(axes, item, reach)
            axes.set_title(title, fontsize=9)
    return figure


def canvas(columns, rows):
    return plt.figure(figsize=(2 * columns, 2 * rows), layout="constrained", facecolor="#dfe2e8")


def sheet(rows, **more):
    return table(canvas(len(rows[0]), len(rows)), rows, **more)


def figure_3(given):
    rows = []
    for content, style in zip(given.content, cycle(given.style)):
        changes = [(c, on_cells(content, style[:4096], c)) for c in ("geometry", "color", "both")]
        rows.append([("content", content), ("style, 4,096 points", style[:4096]), *changes])
    return sheet(rows)


def figure_4(given):
    contents = [*given.content, *([] if given.scene is None else [given.scene])]
    rows = []
    for content, image in zip(contents, cycle(given.image)):
        deep = on_cells(content, image, "color", style_layers=(3, 4))
        default = on_cells(content, image, "color", color_weight=PSNetSettings.color_weight)
        results = [("style layers 3 and 4", deep), ("Impasto's default", default)]
        rows.append([("content", content), ("style", image), *results])
    return sheet(rows, reach=1.15)


def figure_5(given):
    content, style = given.content[0][:4096], given.style[0][:4096]
    curves = {
        f"{name}, from a cloud": on_points(content, style, name, alpha, steps=1000)[1]
        for name, alpha in PAPER_WEIGHTS.items()
    }
    scene = (content if given.scene is None else given.scene)[: given.points]
    pixels = np.random.default_rng(0).choice(signed(given.image[0].reshape(-1, 3)), 4096)
    curves["color, from a picture (layers 3 and 4)"] = on_points(
        scene, np.tile(pixels, 2), "color", 100, layers=((1,), (3, 4)), steps=3 * given.steps
    )[1]
    figure = canvas(5, 1.5)
    for axes, (title, history) in zip(figure.subplots(1, 3), curves.items(), strict=True):
        axes.semilogy(np.column_stack([history, history.sum(axis=1)]))
        axes.set(xlabel="Adam step", ylim=(history[-1].min() / 5, None))
        axes.set_title(title, fontsize=9)
        axes.legend(["content", "style", "total"], fontsize=8)
    return figure


def figure_6(given):
    content, style = given.content[0], given.style[0]
    return sheet(
        [
            [
                (
                    f"{name}, alpha {alpha}",
                    on_cells(content, style, name, **{f"{name}_weight": alpha}),
                )
                for alpha in (0.1, 1, 10, 100, 1000)
            ]
            for name in ("color", "geometry")
        ]
    )


def layer_pairs(given, **settings):
    """Geometry from every pair of a content layer and a style layer."""
    content, style = given.content[0][: given.points], given.style[0][:4096]
    settings |= {"steps": given.steps, "learning_rate": 0.02}
    return [
        [
            (
                f"content {kept}, style {matched}",
                on_points(content, style, "geometry", 10, layers=((kept,), (matched,)), **settings)[
                    0
                ],
            )
            for matched in LAYERS
        ]
        for kept in LAYERS
    ]


def figure_7(given):
    figure = canvas(7, 3.7)
    for half, start in zip(figure.subfigures(1, 2), ("content", "random"), strict=True):
        table(half, layer_pairs(given, start=start)).suptitle(f"start: {start}")
    return figure


def best_rate(content, style, name, alpha, optimizer, steps):
    """Of the powers of ten, the learning rate that ends lowest, with its loss history."""
    runs = {}
    for rate in 10.0 ** np.arange(-3, 4):
        settings = {"optimizer": optimizer, "learning_rate": rate, "steps": steps}
        try:
            runs[rate] = on_points(content, style, name, alpha, **settings)[1]
        except impasto.InputError:
            break
    return min(runs.items(), key=lambda run: run[1][-1].sum())


def figure_8(given):
    content, style, steps = given.content[0][:40_000], given.style[0][:4096], 3 * given.steps
    few, figure, results = content[: given.points], canvas(7, 3), []
    top, bottom = figure.subfigures(2, 1)
    weights = PAPER_WEIGHTS | {"geometry": 10}  # At 1, cracks are too fine to see.
    for axes, (name, alpha) in zip(top.subplots(1, 2), weights.items(), strict=True):
        for optimizer in RULES:
            rate, history = best_rate(few, style, name, alpha, optimizer, steps)
            axes.semilogy(history[:, 1], label=f"{optimizer}, {rate:g}", linewidth=1)
            if name == "geometry":
                # The loss is a mean, so each point's gradient shrinks as points are added.
                rate *= 1 if optimizer in ("rmsprop", "adam") else len(content) / len(few)
                settings = {"optimizer": optimizer, "learning_rate": rate, "steps": steps}
                results.append((optimizer, on_points(content, style, name, alpha, **settings)[0]))
        axes.set(title=f"style loss, {name}", xlabel="step")
        axes.legend(fontsize=8)
    smooth = on_cells(content, style, "geometry", geometry_weight=weights["geometry"])
    table(bottom, [[*results, ("cells", smooth)]])
    return figure


def figure_9(given):
    content, style, steps = given.content[0][:8192], given.style[0][:4096], 5 * given.steps
    shaped = on_points(content, style, "geometry", 100, steps=steps)[0]
    colored = on_points(content, style, "color", 1000, steps=steps)[0]
    late = [shaped, colored, np.hstack([shaped[:, :3], colored[:, 3:]])]
    early = [
        on_points(content, style, "both", 100, branches=given.early_fusion, moving=m, steps=steps)[
            0
        ]
        for m in COLUMNS.values()
    ]
    return sheet(
        [
            [
                given_cloud,
                *((f"{fusion} fusion: {n}", c) for n, c in zip(COLUMNS, row, strict=True)),
            ]
            for given_cloud, fusion, row in (
                (("content", content), "early", early),
                (("style", style), "late", late),
            )
        ]
    )


def figure_10(given):
    return table(canvas(3.5, 3.5), layer_pairs(given, branches=given.shared_layers))


FIGURES = dict(
    enumerate([figure_3, figure_4, figure_5, figure_6, figure_7, figure_8, figure_9, figure_10], 3)
)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in "--content", "--style", "--image":
        parser.add_argument(name, type=Path, nargs="+", required=True)
    parser.add_argument("--scene", type=Path, help="a large scan for Figures 4 and 5")
    parser.add_argument("--up", help="the up axis of the content and styles; estimated by default")
    parser.add_argument("--early-fusion", type=Path)
    parser.add_argument("--shared-layers", type=Path)
    parser.add_argument("--points", type=int, default=1024, help="where deep layers move points")
    parser.add_argument("--steps", type=int, default=120, help="for those; more for the cheap runs")
    parser.add_argument("--figures", type=int, nargs="+", default=list(FIGURES), choices=FIGURES)
    parser.add_argument("--output", "-o", type=Path, required=True)
    given = parser.parse_args()
    given.content = [read_cloud(path, given.up) for path in given.content]
    given.style = [read_cloud(path, given.up) for path in given.style]
    given.image = [read_picture(path) for path in given.image]
    given.scene = given.scene and read_cloud(given.scene, None)
    given.output.mkdir(parents=True, exist_ok=True)
    for number in given.figures:
        if not {9: given.early_fusion, 10: given.shared_layers}.get(number, True):
            print(f"Figure {number} is left out: its ablation model was not given.")
            continue
        path = given.output / f"psnet-{number}.jpg"
        FIGURES[number](given).savefig(path, dpi=100, pil_kwargs={"quality": 80})
        print(path)


if __name__ == "__main__":
    main()
