"""The results on one capture, newest first."""

from itertools import count, islice

from impasto.restyling.restyling import Restyling
from impasto.studio.orders import Order

_KEPT = 30


class History:
    def __init__(self) -> None:
        self.results: dict[str, tuple[Order, Restyling]] = {}
        self._numbers = count(1)

    def add(self, order: Order, restyling: Restyling) -> str:
        """Returns its label."""
        label = f"{next(self._numbers)}. {order.title}"
        self.results = dict([(label, (order, restyling)), *islice(self.results.items(), _KEPT - 1)])
        return label
