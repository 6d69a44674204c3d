"""What the page asks of `stylize`, and the command line that asks the same."""

import shlex
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from impasto.errors import InputError
from impasto.options import Options


@dataclass(frozen=True)
class Part:
    kind: Literal["text", "image", "cloud"]
    value: str | Path
    weight: float = 1.0

    @property
    def name(self) -> str:
        """An upload is known by its own name, not by where it is kept."""
        return self.value.name if isinstance(self.value, Path) else self.value


@dataclass(frozen=True)
class Order:
    parts: tuple[Part, ...]
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return " + ".join(part.name for part in self.parts)

    def mixed_with(self, earlier: "Order", share: float) -> "Order":
        weights: defaultdict[Part, float] = defaultdict(float)
        for order, scale in (earlier, share), (self, 1 - share):
            for part in order.parts:
                weights[replace(part, weight=1)] += scale * part.weight
        if {"text", "cloud"} <= (kinds := {part.kind for part in weights}):
            raise InputError("Words and a scan cannot be mixed. Set Mix to 0.")
        parts = (replace(part, weight=float(f"{w:.3g}")) for part, w in weights.items())
        method = self.options.get("method")
        method = method if method == earlier.options.get("method") else None
        avoid = None if "cloud" in kinds else (earlier.options | self.options).get("avoid")
        return Order(tuple(parts), self.options | {"method": method, "avoid": avoid})

    def arguments(self) -> dict[str, Any]:
        styles: dict[str, Any] = {}
        for part in self.parts:
            styles.setdefault(part.kind, []).append((part.value, part.weight))
        return styles | self.options

    def command(self, capture: str, finish: dict[str, Any]) -> str:
        """For a POSIX shell."""
        words = ["impasto", "stylize", f"./{capture}" if capture.startswith("-") else capture]
        for part in self.parts:
            words += _flag(part.kind, part.name)
            if len(self.parts) > 1:
                words += _flag(f"{part.kind}-weight", part.weight)
        defaults = Options()
        for name, value in (self.options | finish).items():
            if value != getattr(defaults, name):
                words += _flag(name.replace("_", "-"), value)
        return shlex.join(words)


def _flag(name: str, value: object) -> list[str]:
    if value is True:
        return [f"--{name}"]
    return [f"--{name}={value}"] if str(value).startswith("-") else [f"--{name}", str(value)]
