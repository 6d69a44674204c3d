"""A region found on one capture: how much of a restyling each of its points gets."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from impasto.arrays import F32
from impasto.capture import Capture
from impasto.errors import InputError
from impasto.geometry.neighbors import Finder
from impasto.geometry.points import Points
from impasto.geometry.region import Region


class Selection:
    """The soft edge lies inside the region, so that nothing outside it changes."""

    def __init__(self, capture: Capture, region: Region, edge: float | None) -> None:
        self._origin, self._edge = capture.origin, region.edge if edge is None else edge
        self._sample = capture.edited_sample
        if region.kind == "field":
            region = replace(region, field=_spelled(region.field, capture))
            values = capture.source.sampled(region.field)
            if values.ndim != 1 or values.dtype.kind not in "biuf":
                raise InputError(f"--region: {region.field!r} is not one number a point.")
            self._sample = replace(self._sample, fields={region.field: values})
        self._region = region
        # A sample can miss a small region of a large file.
        whole = len(self._sample) == capture.source.summary.finite_count
        chunks = [] if whole else map(capture.edit, capture.source.chunks())
        if not (self.on_sample.any() or any(self(chunk).any() for chunk in chunks)):
            raise InputError(
                f"--region {region}: holds no point of {capture.name} within its edge. "
                "The info command gives its bounds and fields."
            )

    def __call__(self, points: Points) -> F32:
        """[N], from 0 to 1."""
        shares = (self._region.contains(points) & points.finite()).astype(np.float32)
        if self._edge and (rows := np.flatnonzero(shares)).size:
            if self._region.kind != "field":
                depth = self._region.depth(points.positions[rows])
            elif self._others:
                local = (points.positions[rows] - self._origin).astype(np.float32)
                depth = self._others.nearest(local, 1)[0][:, 0].astype(float)
            else:
                return shares
            part = (depth / self._edge).clip(0, 1)
            shares[rows] = part * part * (3 - 2 * part)
        return shares

    @cached_property
    def on_sample(self) -> F32:
        return self(self._sample)

    @cached_property
    def _others(self) -> Finder | None:
        outside = self._sample.positions[~self._region.contains(self._sample)]
        return Finder((outside - self._origin).astype(np.float32)) if len(outside) else None


def _spelled(field: str, capture: Capture) -> str:
    """As the file has it: exporters change the case, and CloudCompare adds a prefix."""
    names = capture.source.summary.fields
    plain = {name.lower().removeprefix("scalar_"): name for name in names}
    if found := field if field in names else plain.get(field.lower()):
        return found
    remedy = f"Choose from {', '.join(names)}." if names else "Use a box or a sphere."
    raise InputError(f"--region: {capture.name} has no field {field!r}. {remedy}")
