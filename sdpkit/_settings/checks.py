"""The checks of settings that the estimators share."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from sdpkit.errors import UsageError


def check_count(
    name: str, value: Any, least: int = 1, most: float = np.inf, *, also: Collection = ()
) -> None:
    """Refuse a setting that is neither a whole number in this range nor one of `also`."""
    wanted = f"a whole number from {least}" + f" to {most}" * (most < np.inf)
    _require(isinstance(value, Integral) and least <= int(value) <= most, name, value, wanted, also)


def check_number(
    name: str,
    value: Any,
    *,
    zero: bool = True,
    most: float | None = None,
    below: float = np.inf,
    also: Collection = (),
) -> None:
    """Refuse a setting that is neither a number in this range nor one of `also`."""
    number = float(value) if isinstance(value, Real) else np.nan
    fits = (number >= 0 if zero else number > 0) and (number <= most if most else number < below)
    limit = f" and up to {most}" if most else f" and below {below}" * (below < np.inf)
    _require(fits, name, value, f"a number {'from' if zero else 'above'} 0{limit}", also)


def check_choice(name: str, value: Any, choices: Collection) -> None:
    """Refuse a setting that is not one of `choices`."""
    _require(_among(value, choices), name, value, f"one of {', '.join(map(repr, choices))}", ())


def _require(fits: bool, name: str, value: Any, wanted: str, also: Collection) -> None:
    if not (fits or _among(value, also)):
        others = "".join(f", or {other!r}" for other in also)
        raise UsageError(f"{name} must be {wanted}{others}, got {value!r}.")


def _among(value: Any, choices: Collection) -> bool:
    return np.ndim(value) == 0 and value in list(choices)
