"""The notebooks' parameters: each is parsed from text or a literal, and checked, by its name."""

import ast
import json
import os
from collections.abc import Callable, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any

from sdpkit._settings.options import check_read
from sdpkit.errors import UsageError


def declared(notebook: Path) -> list[str]:
    """Return the names in a notebook's parameters cell. papermill's own reader drops some."""
    try:
        cells = json.loads(notebook.read_bytes())["cells"]
        tagged = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", [])]
        nodes = [node for cell in tagged for node in ast.walk(ast.parse("".join(cell["source"])))]
    except SyntaxError as error:
        raise UsageError(f"The parameters cell of {notebook} is not Python: {error}") from None
    except (ValueError, KeyError, TypeError) as error:
        raise UsageError(f"{notebook} is not a notebook: {error}") from None
    return [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]


def check(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return the parameters with their proper types. A name with no rule is left as it is.

    >>> check({"pairs": "a.csv,b.csv", "seed": "3", "demo": "false"})
    {'pairs': [['a.csv', 'b.csv']], 'seed': 3, 'demo': False}
    """
    checked = dict(parameters)
    for name in filter(RULES.__contains__, parameters):
        expected, parse = RULES[name]
        try:
            checked[name] = parse(parameters[name])
        except UsageError:
            raise
        except (ValueError, TypeError, KeyError):
            raise UsageError(f"{name} must be {expected}, got {parameters[name]!r}.") from None
    return checked


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError


def _integer(allowed: Callable[[int], bool]) -> Callable[[Any], int]:
    def parse(value: Any) -> int:
        _require(isinstance(value, str | Integral) and not isinstance(value, bool))
        _require(allowed(int(value)))
        return int(value)

    return parse


def _probability(value: Any) -> float:
    _require(not isinstance(value, bool) and 0 <= float(value) <= 1)
    return float(value)


def _switch(value: Any) -> bool:
    return {"true": True, "false": False}[str(value).lower()]


def _text(value: Any) -> str:
    _require(isinstance(value, str | os.PathLike) and value != "")
    return os.fspath(value)


def as_list(value: Any) -> list[Any]:
    """Return a list that is given as one, as JSON or with commas."""
    if isinstance(value, str):
        is_json = value.lstrip().startswith("[")
        value = json.loads(value) if is_json else [item.strip() for item in value.split(",")]
    _require(isinstance(value, list | tuple) and len(value) > 0)
    return list(value)


def _pairs(value: Any) -> list[list[str]]:
    items = as_list(value)
    if not isinstance(items[0], list | tuple):
        items = list(zip(items[::2], items[1::2], strict=True))
    _require(all(isinstance(item, list | tuple) for item in items))
    return [[_text(learn), _text(test)] for learn, test in items]


def _options(value: Any) -> dict[str, Any]:
    value = json.loads(value) if isinstance(value, str) else value
    _require(isinstance(value, Mapping))
    return check_read(value)


_COUNT = "a whole number from 1", _integer(lambda n: n >= 1)
_PROBABILITY = "a number from 0 to 1", _probability
_SWITCH = "true or false", _switch
RULES: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "pairs": ('[learning, test] pairs, as a,b,c,d or [["a", "b"], ["c", "d"]]', _pairs),
    "datasets": ("names or paths, as a,b or as JSON", lambda value: [*map(_text, as_list(value))]),
    "read": ('options of sdpkit.load, such as {"label": "bugs"}', _options),
    "seed": ("a whole number from 0 to 2000000000", _integer(lambda n: 0 <= n <= 2e9)),
    "seeds": _COUNT,
    "repeats": _COUNT,
    "draws": _COUNT,
    "folds": ("a whole number from 2", _integer(lambda n: n >= 2)),
    "smote_first": _SWITCH,
    "overlook_negative": _PROBABILITY,
    "overlook_positive": _PROBABILITY,
    "size_metric": ("a column name", lambda value: None if value is None else _text(value)),
    "demo": _SWITCH,
    "cache": _SWITCH,
    "n_jobs": (
        "a number of workers, or -1 for one per core",
        _integer(lambda n: n >= 1 or n == -1),
    ),
    "output_dir": ("a folder", _text),
}
