"""Sixteen kinds of object, each drawn with random parts and proportions. y is up, x is forward."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from impasto.synthetic.objects.parts import (
    BODY,
    DETAIL,
    TRIM,
    Part,
    arch,
    ball,
    block,
    disc,
    lathe,
    mirrored,
    plate,
    rod,
)


def airplane(rng: Generator) -> list[Part]:
    u = rng.uniform
    girth, span, sweep, chord, root = u(0.12, 0.3), u(0.4, 1.2), u(0, 0.7), u(0.2, 0.8), u(0, 0.5)
    lift, tail = u(-0.03, 0.15), u(0.15, 0.4)
    tip, edge = (root - sweep, lift, span), (root - sweep - chord * u(0.15, 0.8), lift, span)
    side = [
        plate([(root, 0, 0), tip, edge, (root - chord, 0, 0)], TRIM),
        plate([(-0.7, 0, 0), (-0.92, 0, tail), (-1, 0, tail), (-0.95, 0, 0)], TRIM),
    ]
    if rng.random() < 0.15:
        side.append(side[0].placed(at=(0, 0.25, 0)))
    for z in span * np.array([0.3, 0.6])[: rng.integers(3)]:
        side.append(rod((root - 0.3, -0.07, z), (root, -0.07, z), u(0.03, 0.06), DETAIL))
    fin = plate([(-0.6, 0, 0), (-0.9, tail, 0), (-1, tail, 0), (-0.95, 0, 0)], DETAIL)
    return [ball((2, girth, girth), 0, BODY), fin, *mirrored(side, "z")]


def bag(rng: Generator) -> list[Part]:
    u = rng.uniform
    height, depth = u(0.5, 1.4), u(0.15, 0.7)
    size = (1, height, depth)
    bodies = [block(size, 0, BODY, top=u(0.7, 1.15)), ball(size, 0, BODY), disc(size, 0, BODY)]
    handle = arch((u(0.12, 0.4), u(0.1, 0.8)), (0, height * 0.45, u(0, depth / 3)), 0.02, TRIM)
    parts = [bodies[rng.choice(3, p=[0.7, 0.15, 0.15])], *mirrored([handle], "z")]
    if rng.random() < 0.5:
        parts.append(block((u(0.3, 0.8), height * 0.4, 0.1), (0, -0.1, depth / 2), DETAIL))
    return parts


def cap(rng: Generator) -> list[Part]:
    u = rng.uniform
    height = u(0.35, 0.9)
    crown = ball((1, 2 * height, u(0.85, 1)), 0, BODY, share=0.5)
    if rng.random() < 0.3:
        crown = lathe([0.5, u(0.35, 0.6), 0], [0, height, height], BODY)
    brim = ball((u(0.7, 1.2), u(0.05, 0.3), 0.9), 0, TRIM, share=0.5)
    brim = brim.placed(roll=u(-0.3, 0.1), at=(u(0.35, 0.55), 0, 0))
    if rng.random() < 0.35:
        brim = lathe([0.5, u(0.6, 1)], [0, u(-0.2, 0.1)], TRIM)
    return [crown, brim, lathe([0.51, 0.5], [0, u(0.03, 0.15)], DETAIL)]


def car(rng: Generator) -> list[Part]:
    u = rng.uniform
    width, body, cabin, wheel = u(0.7, 1), u(0.2, 0.5), u(0.15, 0.45), u(0.12, 0.26)
    length = u(0.6, 1.8)
    x = u(-0.4, 0.3) * (2 - length)
    hull = ball if rng.random() < 0.2 else block
    axle = u(0.5, 0.72)
    tyre = rod((axle, 0, width / 2 - 0.12), (axle, 0, width / 2 + 0.02), wheel, DETAIL)
    parts = [
        hull((2, body, width), (0, body / 2, 0), BODY),
        block((length, cabin, width * 0.95), (x, body + cabin / 2, 0), TRIM, top=u(0.55, 1)),
        *mirrored([tyre], "xz"),
    ]
    if rng.random() < 0.2:
        parts.append(block((0.15, 0.02, width), (-0.92, body + 0.12, 0), DETAIL))
    return parts


def _legs(rng: Generator, x: float, z: float, height: float) -> list[Part]:
    """A support from y = 0 down, under a top that reaches to ±x and ±z."""
    u = rng.uniform
    radius, kind = u(0.015, 0.07), rng.random()
    if kind < 0.2:
        foot = u(1, 1.8) * min(x, z)
        return [
            rod((0, 0, 0), (0, -height, 0), radius * 1.5, TRIM),
            disc((foot, 0.04, foot), (0, -height, 0), DETAIL),
        ]
    if kind < 0.35:
        return mirrored([block((2 * x, height, radius), (0, -height / 2, z * 0.9), TRIM)], "z")
    if kind < 0.45:
        return mirrored([rod((x, 0, z), (-x, -height, z), radius, TRIM)], "xz")
    inset, splay = u(0.7, 0.95), u(0.85, 1.15)
    leg = [rod((x * inset, 0, z * inset), (x * splay, -height, z * splay), radius, TRIM, tip=0.7)]
    if rng.random() < 0.35:
        leg.append(
            rod((x * 0.9, -height * 0.6, z * 0.9), (0, -height * 0.6, z * 0.9), 0.02, DETAIL)
        )
    return mirrored(leg, "xz")


def chair(rng: Generator) -> list[Part]:
    u = rng.uniform
    width, height, back, padding = u(0.8, 1.6), u(0.3, 1.4), u(0.25, 1.5), u(0.04, 0.3)
    seat = disc if rng.random() < 0.25 else block
    rest = [block((padding * 0.7, back, width), (0, back / 2, 0), BODY)]
    if rng.random() < 0.45:
        slats = np.linspace(-0.45, 0.45, rng.integers(2, 7)) * width
        rest = [rod((0, 0, z), (0, back, z), 0.03, TRIM) for z in slats]
        rest.append(block((0.05, back * u(0.1, 0.5), width), (0, back * 0.85, 0), BODY))
    lean = u(0, 0.4)
    parts = [seat((1, padding, width), 0, BODY), *_legs(rng, 0.5, width / 2, height)]
    parts += [part.placed(roll=lean, at=(-0.47, 0, 0)) for part in rest]
    if rng.random() < 0.45:
        drop = rng.choice([0.05, 0.4])
        arm = block((0.9, drop, u(0.05, 0.2)), (0, 0.4 - drop / 2, width / 2), DETAIL)
        parts += mirrored([arm], "z")
    return parts


def earphone(rng: Generator) -> list[Part]:
    u = rng.uniform
    rise, size, depth = u(0.45, 0.9), u(0.15, 0.6), u(0.08, 0.28)
    cup = ball((depth, size * u(1, 1.3), size), (0.5, -size / 3, 0), BODY)
    pad = rod((0.5 - depth, -size / 3, 0), (0.5, -size / 3, 0), size * u(0.3, 0.5), DETAIL)
    parts = [arch((0.5, rise), 0, u(0.012, 0.04), TRIM, depth=u(1, 4)), *mirrored([cup, pad], "x")]
    if rng.random() < 0.4:
        parts.append(rod((0.5, -0.2, 0), (u(-0.3, 0.6), -u(0.3, 1.4), u(0, 0.5)), 0.012, DETAIL))
    return parts


def guitar(rng: Generator) -> list[Part]:
    u = rng.uniform
    width, depth, neck = u(0.4, 0.9), u(0.04, 0.25), u(0.7, 1.5)
    shoulder = width * u(0.55, 0.95)
    body = [
        rod((0, 0, -depth / 2), (0, 0, depth / 2), width / 2, BODY),
        rod((0, width * 0.5, -depth / 2), (0, width * 0.5, depth / 2), shoulder / 2, BODY),
    ]
    if rng.random() < 0.25:
        body = [block((width, width * 1.3, depth), (0, 0.1, 0), BODY, top=u(0.15, 0.8))]
    return [
        *body,
        block((u(0.07, 0.13), neck, 0.05), (0, 0.3 + neck / 2, depth / 2), TRIM),
        block((u(0.1, 0.2), 0.25, 0.04), (0, 0.4 + neck, depth / 2), DETAIL, roll=u(-0.2, 0.2)),
        block((0.2, u(0.05, 0.3), 0.03), (0, 0, depth / 2), DETAIL),
    ]


def knife(rng: Generator) -> list[Part]:
    u = rng.uniform
    width, grip, radius = u(0.08, 0.5), u(0.3, 0.9), u(0.03, 0.09)
    blade = block((width, 1, 0.02), (u(0, 0.4) * width, 0.5, 0), BODY, top=u(0.05, 1))
    handle = rod((0, 0, 0), (u(-0.1, 0.1), -grip, 0), radius, TRIM, tip=u(0.7, 1.4))
    parts = [blade.placed(roll=u(-0.15, 0.15)), handle]
    if rng.random() < 0.5:
        parts.append(block((width + u(0.05, 0.3), 0.04, radius * 2), 0, DETAIL))
    if rng.random() < 0.3:
        parts.append(ball(radius * 3, (0, -grip, 0), DETAIL))
    return [part.placed(scale=(1, -1, 1)) for part in parts] if rng.random() < 0.4 else parts


def lamp(rng: Generator) -> list[Part]:
    u = rng.uniform
    radius, height, stem = u(0.15, 0.6), u(0.2, 0.8), u(0.3, 2.2)
    shades = [
        lathe([radius, radius * u(0.2, 1)], [-height / 2, height / 2], BODY),
        ball((2 * radius, 2 * height, 2 * radius), (0, -height / 2, 0), BODY, share=u(0.4, 1)),
        lathe([radius, radius * u(0.5, 1)], [-height / 2, height / 2], BODY, sides=4),
    ]
    shade, kind = shades[rng.integers(3)], rng.random()
    if kind < 0.25:
        cord = rod((0, 0, 0), (0, stem, 0), 0.015, TRIM)
        return [shade, cord, disc((0.25, 0.05, 0.25), (0, stem, 0), DETAIL)]
    foot = u(0.25, 0.8)
    base = disc((foot, u(0.03, 0.15), foot), (0, -stem, 0), DETAIL)
    if kind < 0.5:
        elbow, head = (-u(0, 0.4), -stem * 0.3, 0), (u(0.2, 0.9), 0, 0)
        arms = [rod((0, -stem, 0), elbow, 0.025, TRIM), rod(elbow, head, 0.025, TRIM)]
        return [shade.placed(roll=u(0, 0.9), at=head), base, *arms]
    girth = u(0.02, 0.3, 6) if kind < 0.75 else np.full(6, u(0.015, 0.05))
    return [shade, base, lathe(girth, np.linspace(-stem, 0, 6), TRIM)]


def laptop(rng: Generator) -> list[Part]:
    u = rng.uniform
    width, thickness, opening = u(1.1, 1.7), u(0.02, 0.1), u(0.9, 2.5)
    lid = [
        block((1, thickness / 2, width), (0.5, 0, 0), BODY),
        block((0.85, 0.01, width * 0.9), (0.5, -thickness / 2, 0), TRIM),
    ]
    return [
        block((1, thickness, width), (0.5, 0, 0), BODY),
        block((u(0.35, 0.55), 0.01, width * 0.85), (0.35, thickness / 2, 0), DETAIL),
        *(part.placed(scale=(u(0.9, 1), 1, 1), roll=opening) for part in lid),
    ]


def motorbike(rng: Generator) -> list[Part]:
    u = rng.uniform
    wheel, bars, rake, width = u(0.18, 0.36), u(0.45, 0.85), u(0.1, 0.45), u(0.15, 0.4)
    tyre = arch((wheel, wheel), (0.7, 0, 0), u(0.03, 0.08), DETAIL, turns=(0, 1))
    head = np.array([0.7 - rake, bars, 0])
    side = [
        rod((0.7, 0, 0.07), head, 0.025, TRIM),
        rod(head, head + np.array([-0.1, u(0, 0.15), u(0.2, 0.4)]), 0.02, TRIM),
        rod((0, 0, 0.12), (-u(0.5, 1), u(0, 0.3), 0.14), u(0.02, 0.05), TRIM),
    ]
    parts = [
        ball((u(0.4, 0.9), u(0.2, 0.45), width), (0.15, bars * 0.65, 0), BODY),
        block((u(0.4, 0.8), 0.1, width), (-0.4, bars * 0.65, 0), BODY, roll=u(-0.3, 0.1)),
        block((u(0.3, 0.7), u(0.15, 0.4), width), (0, 0.1, 0), TRIM),
    ]
    if rng.random() < 0.3:
        parts += mirrored([block((0.35, 0.3, 0.15), (-0.7, 0.25, 0.22), BODY)], "z")
    return [*parts, *mirrored([tyre], "x"), *mirrored(side, "z")]


def mug(rng: Generator) -> list[Part]:
    u = rng.uniform
    height = u(0.6, 1.7)
    along = np.linspace(0, 1, 6)
    radii = 0.5 + u(-0.2, 0.05) * (1 - along) + u(-0.04, 0.12) * np.sin(np.pi * along)
    grip = (u(0.15, 0.45), height * u(0.2, 0.4))
    parts = [
        lathe([0, *radii], [0, *along * height], BODY),
        lathe([0, *radii - 0.04], [0.04, *np.maximum(along * height, 0.04)], TRIM),
        arch(grip, (0.45, height * 0.52, 0), u(0.025, 0.06), DETAIL, turns=(-0.25, 0.25)),
    ]
    if rng.random() < 0.15:
        parts.append(lathe([0, 0.5, u(0.7, 1)], [0, 0, 0.1], DETAIL))
    return parts


def pistol(rng: Generator) -> list[Part]:
    u = rng.uniform
    slide, depth, grip = u(0.1, 0.25), u(0.08, 0.2), u(0.35, 0.75)
    parts = [
        block((u(0.7, 1.2), slide, depth), (0.3, 0, 0), BODY),
        rod((0.5, 0.02, 0), (u(0.85, 1.7), 0.02, 0), u(0.025, 0.06), DETAIL),
        block((u(0.18, 0.3), grip, depth), (-0.1, -grip / 2, 0), TRIM, roll=-u(0.05, 0.5)),
        arch((0.12, 0.14), (0.2, -slide / 2, 0), 0.015, DETAIL, turns=(0.5, 1)),
    ]
    extras = [
        rod((0.1, -0.03, 0), (0.35, -0.03, 0), 0.12, DETAIL),
        rod((0, slide, 0), (0.5, slide, 0), 0.05, DETAIL),
        block((0.1, 0.5, 0.06), (0.5, -0.3, 0), TRIM),
    ]
    return parts + [extra for extra in extras if rng.random() < 0.25]


def rocket(rng: Generator) -> list[Part]:
    u = rng.uniform
    radius, nose, span, chord = u(0.04, 0.22), u(0.15, 0.8), u(0.08, 0.45), u(0.15, 0.7)
    trail = -1 - u(-0.05, 0.15)
    reach = radius + span
    fin = plate([(0, chord - 1, 0), (reach, trail + 0.1, 0), (reach, trail, 0), (0, -1, 0)], DETAIL)
    fins = mirrored([fin, Part(fin.grid[..., ::-1], DETAIL)], "xz")
    parts = [
        rod((0, -1, 0), (0, 1 - nose, 0), radius, BODY),
        rod((0, 1 - nose, 0), (0, 1, 0), radius * u(1, 1.2), TRIM, tip=0.05),
        *fins,
    ]
    if rng.random() < 0.3:
        parts += [part.placed(scale=0.6, at=(0, 0.9, 0)) for part in fins]
    if rng.random() < 0.25:
        booster = rod((radius * 1.6, -1, 0), (radius * 1.6, u(-0.3, 0.3), 0), radius * 0.6, TRIM)
        parts += mirrored([booster], "x")
    return [part.placed(roll=-np.pi / 2) for part in parts] if rng.random() < 0.6 else parts


def skateboard(rng: Generator) -> list[Part]:
    u = rng.uniform
    width, wheel, axle, kick = u(0.3, 0.7), u(0.04, 0.11), u(0.45, 0.75), u(0, 0.5)
    deck = disc if rng.random() < 0.3 else block
    y = -wheel - u(0.03, 0.1)
    tail = disc((0.5, 0.03, width), 0, BODY).placed(roll=kick, at=(0.8, kick * 0.08, 0))
    truck = [
        rod((axle, y, width * 0.3), (axle, y, width * 0.5), wheel, TRIM),
        rod((axle, 0, 0), (axle, y, width * 0.3), 0.025, DETAIL),
    ]
    return [deck((1.6, 0.03, width), 0, BODY), *mirrored([tail], "x"), *mirrored(truck, "xz")]


def table(rng: Generator) -> list[Part]:
    u = rng.uniform
    width, height = u(0.8, 2.6), u(0.3, 1.4)
    top = disc if rng.random() < 0.3 else block
    parts = [top((1, u(0.02, 0.2), width), 0, BODY), *_legs(rng, 0.5, width / 2, height)]
    extras = [
        top((0.85, 0.03, width * 0.85), (0, -height * u(0.3, 0.8), 0), DETAIL),
        block((0.9, height * 0.7, width * 0.3), (0, -height * 0.35, width * 0.33), DETAIL),
        block((0.1, 0.4, width), (-0.45, u(0.1, 0.3), 0), BODY),
    ]
    return parts + [extra for extra in extras if rng.random() < 0.18]


SHAPES: dict[str, Callable[[Generator], list[Part]]] = {
    shape.__name__: shape
    for shape in (
        *(airplane, bag, cap, car, chair, earphone, guitar, knife),
        *(lamp, laptop, motorbike, mug, pistol, rocket, skateboard, table),
    )
}
