"""What a report knows of the notebook around it: its parameters, and what is out of date."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress
from os import PathLike
from types import ModuleType
from typing import Any

from IPython import get_ipython


def is_plain(value: Any) -> bool:
    """Say whether a value could be a parameter: text, a number, or a list or dict of them."""
    if isinstance(value, Mapping | list | tuple):
        return all(map(is_plain, value.values() if isinstance(value, Mapping) else value))
    return isinstance(value, str | int | float | PathLike | None)


def is_parameter(name: str, value: Any) -> bool:
    is_hidden = name.startswith(("_", "PAPERMILL_")) or name in ("In", "Out")
    return not is_hidden and is_plain(value)


class Watch:
    """Follow which variables come from before `outdate` was last called, as cells are run.

    A cell that reads such a variable passes that on to those that it sets. `culprits` are those
    that the running cell reads.
    """

    def __init__(self, variables: Mapping[str, Any]) -> None:
        self._variables, self._early = variables, set(variables)
        self._outdated: set[str] = set()
        self._setting: set[str] = set()
        self.culprits: set[str] = set()
        if shell := get_ipython():
            shell.events.register("pre_run_cell", self._before_cell)

    def outdate(self) -> None:
        """Mark all that was computed since the first report was made, except by this cell."""
        late = self._variables.keys() - self._early - self._setting
        self._outdated, self.culprits = {name for name in late if self._is_result(name)}, set()

    def _is_result(self, name: str) -> bool:
        value = self._variables[name]
        return not (is_plain(value) or callable(value) or isinstance(value, ModuleType))

    def _before_cell(self, cell: Any) -> None:
        names: list[ast.Name] = []
        with suppress(SyntaxError):
            names = [*_names(ast.parse(get_ipython().transform_cell(cell.raw_cell)))]
        self._setting = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        self.culprits = ({name.id for name in names} - self._setting) & self._outdated
        self._outdated -= self._setting
        if self.culprits:
            self._outdated |= self._setting


def _names(node: ast.AST) -> Iterator[ast.Name]:
    """Yield the names that code uses as it runs, and not those in the functions that it defines."""
    if isinstance(node, ast.Name):
        yield node
    elif not isinstance(node, ast.FunctionDef | ast.Lambda | ast.ClassDef):
        for child in ast.iter_child_nodes(node):
            yield from _names(child)
