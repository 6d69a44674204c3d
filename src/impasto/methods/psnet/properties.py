"""Positions and colours as the network reads them, and the way back to the capture's own frame."""

from dataclasses import dataclass, replace

import numpy as np

from impasto.arrays import F32, F64
from impasto.geometry.points import Points
from impasto.methods.psnet.basis import Grid
from impasto.methods.psnet.frame import Frame, signed
from impasto.restyling.lattice import Lattice
from impasto.restyling.restyling import Restyling


@dataclass(frozen=True)
class Geometry:
    frame: Frame
    grid = Grid(reach=1.25, nodes=33)

    def read(self, points: Points) -> F32:
        """[N, 3]. Far strays are drawn in, or a few would outweigh the rest in a Gram matrix."""
        return self.frame.to_network(points.positions).clip(-self.grid.reach, self.grid.reach)

    def moved(self, points: Points, displacements: F32) -> Points:
        return replace(points, positions=points.positions + self.frame.to_file(displacements))

    def added_to(self, restyling: Restyling, displacement: Lattice) -> Restyling:
        """With the warp: `displacement`, tabulated along the file's axes."""
        frame, shape = self.frame, (self.grid.nodes,) * 3
        half: F64 = np.abs(frame.network_from_file).sum(axis=0) * frame.radius * self.grid.reach
        nodes = Lattice.nodes(-half, half, shape).reshape(-1, 3) + frame.center
        values = frame.to_file(displacement(frame.to_network(nodes))).astype(np.float32)
        low, high = (frame.center - restyling.origin + [-half, half]).astype(np.float32)
        return replace(restyling, warp=Lattice(low, high, values.reshape(*shape, 3)))


@dataclass(frozen=True)
class Color:
    grid = Grid(reach=1.0, nodes=65)

    def read(self, points: Points) -> F32:
        """[N, 3]."""
        assert points.colors is not None
        return signed(points.colors)

    def moved(self, points: Points, displacements: F32) -> Points:
        return replace(points, colors=((self.read(points) + displacements + 1) / 2).clip(0, 1))

    def added_to(self, restyling: Restyling, displacement: Lattice) -> Restyling:
        """With the colour map: `displacement`, from sRGB to sRGB."""
        values = Lattice.nodes(0, 1, (self.grid.nodes,) * 3) + displacement.values * np.float32(0.5)
        color_map = Lattice(np.zeros(3, np.float32), np.ones(3, np.float32), values)
        return replace(restyling, color_map=color_map)
