"""The notebooks' parameters: each is parsed from text or a literal, and checked, by its name."""

import ast
import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from sdpkit._settings.options import check_read
from sdpkit.errors import UsageError

MOST_REPEATS = 10_000
MOST_RUNS = 1_000_000  # of seeds times repeats
Rule = tuple[str, Callable[[Any], Any]]  # what is expected, and how it is parsed


def declared(notebook: Path) -> dict[str, Any]:
    """Return a notebook's parameters and literal defaults. papermill's reader drops some."""
    try:
        cells = json.loads(notebook.read_bytes())["cells"]
        tagged = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", [])]
        nodes = [node for cell in tagged for node in ast.parse("".join(cell["source"])).body]
    except SyntaxError as error:
        raise UsageError(f"The parameters cell of {notebook} is not Python: {error}") from None
    except (ValueError, KeyError, TypeError) as error:
        raise UsageError(f"{notebook} is not a notebook: {error}") from None
    defaults: dict[str, Any] = {}
    for node in nodes:
        stored = [n for n in ast.walk(node) if isinstance(n, ast.Name) and type(n.ctx) is ast.Store]
        defaults |= dict.fromkeys(name.id for name in stored)
        with suppress(ValueError):  # it is no literal, or several names share it
            (name,) = stored
            defaults[name.id] = ast.literal_eval(getattr(node, "value", node))
    return defaults


def check(parameters: Mapping[str, Any], defaults: Mapping[str, Any] = {}) -> dict[str, Any]:
    """Return the parameters with their proper types: by their rules, or like their `defaults`."""
    checked = {}
    for name, value in parameters.items():
        own = _like(defaults[name]) if name in defaults else ("", _true_or_false)
        expected, parse = RULES.get(name, own)
        try:
            checked[name] = parse(value)
        except UsageError:
            raise
        except (ValueError, TypeError, KeyError):
            raise UsageError(f"{name} must be {expected}, got {value!r}.") from None
    if checked.get("seeds", 1) * checked.get("repeats", 1) > MOST_RUNS:
        raise UsageError(f"seeds times repeats must be at most {MOST_RUNS:,}.")
    return checked


def _like(default: Any) -> Rule:
    """Return the rule for a notebook's own parameter, which is given as text."""
    if isinstance(default, list | tuple):
        expected, parse = _like(default[0] if default else None)
        return f"a list, each {expected}", lambda value: [*map(parse, as_list(value))]
    rules: dict[type, Rule] = {
        bool: _SWITCH,
        int: ("a whole number", int),
        float: ("a number", float),
        str: ("text", str),
        dict: ("a JSON object", _mapping),
    }
    return rules.get(type(default), ("any value", _json_or_text))


def _json_or_text(value: Any) -> Any:
    with suppress(ValueError, TypeError):
        return json.loads(value)
    return value


def _true_or_false(value: Any) -> Any:
    """Read the two words that plain papermill leaves as text, of which false would be true."""
    return value == "true" if isinstance(value, str) and value in ("true", "false") else value


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError


def _between(least: int, most: int, kind: type = int) -> Rule:
    def parse(value: Any) -> Any:
        _require(not isinstance(value, bool) and least <= (number := kind(str(value))) <= most)
        return number

    return f"a {'whole ' * (kind is int)}number from {least:,} to {most:,}", parse


def _workers(value: Any) -> int:
    return -1 if str(value) == "-1" else _between(1, 1024)[1](value)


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
    if not isinstance(items[0], list | tuple):  # one source alone stands for all its pairs
        items = list(zip(items[::2], items[1::2], strict=True)) if items[1:] else [items]
    _require(all(isinstance(item, list | tuple) and len(item) in (1, 2) for item in items))
    return [[*map(_text, item)] for item in items]


def _mapping(value: Any) -> dict[str, Any]:
    value = json.loads(value) if isinstance(value, str) else value
    _require(isinstance(value, Mapping))
    return dict(value)


_SWITCH = "true or false", _switch
RULES: dict[str, Rule] = {
    "pairs": (
        '[learning, test] pairs, as a,b,c,d or [["a", "b"]], or one folder or table of releases',
        lambda v: v if v is None else _pairs(v),
    ),
    "datasets": ("names or paths, as a,b or as JSON", lambda value: [*map(_text, as_list(value))]),
    "read": (
        'options of sdpkit.load, such as {"label": "bugs"}',
        lambda v: check_read(_mapping(v)),
    ),
    "seed": _between(0, 2_000_000_000),
    **dict.fromkeys(["seeds", "repeats", "draws"], _between(1, MOST_REPEATS)),
    "folds": _between(2, MOST_REPEATS),
    **dict.fromkeys(["overlook_negative", "overlook_positive"], _between(0, 1, float)),
    "size_metric": ("a column name", lambda value: None if value is None else _text(value)),
    "demo": _SWITCH,
    "cache": _SWITCH,
    "n_jobs": ("a number of workers up to 1,024, or -1 for one per core", _workers),
    "output_dir": ("a folder", _text),
}
