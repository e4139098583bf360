"""How much can be tested: a number or a share of the modules, or of their lines."""

import math
from typing import NamedTuple

import numpy as np

from sdpkit.errors import UsageError

Amount = int | float | str


class Budget(NamedTuple):
    unit: str  # "modules" or "lines"
    amount: float
    relative: bool

    def share(self, total: float) -> float:
        return self.amount if self.relative else min(self.amount / total, 1)

    def covers(self, costs: np.ndarray) -> np.ndarray:
        """Say which modules fit whole, when they are tested in the order of `costs`."""
        spent = np.cumsum(costs)
        return spent <= self.share(spent[-1]) * spent[-1] * (1 + 1e-12)


def read_budget(modules: Amount | None, lines: Amount | None) -> Budget | None:
    """Read a budget: a whole number, or a share such as "20%" or 0.2.

    >>> read_budget("20%", None) == read_budget(0.2, None), read_budget(None, 5000).relative
    (True, False)
    """
    if modules is not None and lines is not None:
        raise UsageError("Give the budget in modules or in lines, not both.")
    unit, given = ("modules", modules) if lines is None else ("lines", lines)
    if given is None:
        return None
    text = str(given).strip()
    try:
        amount = float(text.removesuffix("%"))
    except ValueError:
        amount = math.nan
    if text.endswith("%"):
        if 0 < amount <= 100:
            return Budget(unit, amount / 100, relative=True)
    elif amount == 1 and "." in text:
        raise UsageError(f"A budget of {text} may mean one or all of the {unit}; give 1 or 100%.")
    elif 0 < amount < 1 or (amount >= 1 and amount.is_integer()):
        return Budget(unit, amount, relative=amount < 1)
    raise UsageError(
        f"A budget in {unit} is a whole number above 0 or a share such as 20%, got {text!r}."
    )
