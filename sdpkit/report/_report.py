"""The object through which a notebook shows its results and saves them."""

import html
import io
import time
from base64 import b64encode
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from sdpkit._files import from_home
from sdpkit._jobs import provenance
from sdpkit._output import results
from sdpkit._output.text import number, to_csv
from sdpkit._settings import parameters as rules
from sdpkit.data import Dataset, Pair, describe, find_size
from sdpkit.data._pairs import releases
from sdpkit.report import _tables as tables
from sdpkit.report import plots
from sdpkit.report._claims import Check, judge
from sdpkit.report._printed import KEYS, Paper, agreement, numbers

CELLS = [*KEYS, "protocol", "printed", "value"]
CLAIMS = ["claim", "statement", "protocol", "verdict", "evidence"]
SYNTHETIC = (
    "This run uses synthetic data. It shows how the kit works and says nothing about the paper."
)


class Report:
    """The results of one run of a notebook.

    Each call shows something and keeps it; calling again under the same name replaces it. `finish`
    writes everything to `output_dir` at once, so a run that fails leaves earlier results alone.

    `protocol` is for a paper with only one; otherwise each cell and claim names its own.

    Attributes
    ----------
    parameters : the checked parameters, as attributes.
    places : after `use`, each set's position from 0, for a paper that has a table per set.
    """

    def __init__(
        self, name: str, *, output_dir: str, protocol: str = "", **parameters: Any
    ) -> None:
        self._parameters = rules.check({"output_dir": output_dir, **parameters})
        self._folder = from_home(self._parameters.pop("output_dir"))
        results.check_folder(self._folder)
        self.name, self.parameters = name, SimpleNamespace(**self._parameters)
        self._paper, self._started = Paper(name), time.perf_counter()
        self._protocol = protocol
        self.places: dict[str, int] = {}
        self._data: dict[str, str] = {}
        self._synthetic, self._notice = False, ""
        self._files: dict[str, bytes] = {}
        self._cells: dict[str, pd.DataFrame] = {}
        self._claims: dict[tuple[str, str], list[str]] = {}
        plots.use_style()

    def use(self, data: Sequence[Dataset | Pair]) -> None:
        """Show the run's data. It and the settings decide which printed numbers are compared."""
        parts = {d.name: releases(d) for d in data}
        self._data = {each.source: each.sha256 for group in parts.values() for each in group}
        self._synthetic = any(each.synthetic for group in parts.values() for each in group)
        sources = {name: [each.source for each in group] for name, group in parts.items()}
        self._notice = self._paper.limit_to({} if self._synthetic else sources, self._parameters)
        self._notice = SYNTHETIC if self._synthetic else self._notice
        self.places = self._paper.places(sources)
        self.say(self._notice)
        tables_read = {each.source: each for group in parts.values() for each in group}
        self.table("data", describe(tables_read.values()), "How each table was read.", digits=1)

    def has_size(self, data: Sequence[Dataset | Pair]) -> bool:
        """Return whether every set has the `size_metric`, or one named like a size. Say if not."""
        metric = self._parameters.get("size_metric")
        tables_of = {each.name: releases(each)[0].X for each in data}
        if lacking := [name for name, X in tables_of.items() if (metric or find_size(X)) not in X]:
            named = f"named {metric}" if metric else "named like a size"
            self.say(
                f"Size alone is left out, as no metric is {named} in {', '.join(lacking)}. "
                "Set size_metric to a metric that every set has."
            )
        return not lacking

    def say(self, text: str) -> None:
        """Show a sentence that code has written."""
        if text:
            _show(f"<p>{html.escape(text)}</p>", text)

    def table(
        self, name: str, table: pd.DataFrame, caption: str, digits: tables.Digits = 3
    ) -> None:
        """Show a table, and keep it as `tables/<name>.csv` (unrounded) and `.tex`."""
        self._table(name, table, tables.as_text(table, digits), caption)

    def check(self, name: str, values: pd.Series | pd.DataFrame, **keys: str) -> pd.DataFrame:
        """Add results to `cells.csv`, say how they agree with the paper, and return them compared.

        `values` is a series, or a frame of `value`, `low` and `high`. Its index levels and `keys`
        together give each cell's dataset, method, measure and protocol.
        """
        cells = self._compare(name, values, keys)
        self.say(agreement(cells))
        return cells

    def compare(
        self,
        name: str,
        values: pd.Series | pd.DataFrame,
        caption: str,
        *,
        rows: Sequence[str] = ("dataset",),
        columns: Sequence[str] = ("method",),
        digits: tables.Digits = 3,
        bold_highest: bool = False,
        **keys: str,
    ) -> pd.DataFrame:
        """Do as `check`, and show and keep a table with the printed numbers beside ours.

        A compared number has the paper's digits; `digits`, for all or by measure, is for the rest.
        """
        cells = self._compare(name, values, keys)
        laid_out, text = tables.side_by_side(cells, rows, columns, digits)
        bold = tables.highest(text) if bold_highest else None
        self._table(name, laid_out, text, f"{caption} {agreement(cells)}".strip(), bold)
        return cells

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        """Show a figure, and keep it as `figures/<name>.png` and `.pdf`."""
        if self._synthetic:
            figure.suptitle("synthetic data", x=0.01, ha="left", color="#777777", fontsize=9)
        for kind, metadata in {"png": None, "pdf": {"CreationDate": None}}.items():
            figure.savefig(buffer := io.BytesIO(), format=kind, dpi=150, metadata=metadata)
            self._files[f"figures/{name}.{kind}"] = buffer.getvalue()
            figure.set_layout_engine("none")  # laying out again would take as long as drawing
        plt.close(figure)
        width = round(100 * figure.get_figwidth())
        display(
            {
                "image/png": b64encode(self._files[f"figures/{name}.png"]).decode(),
                "text/plain": caption,
            },
            metadata={"image/png": {"width": width, "alt": caption}, "sdpkit": {"figure": name}},
            raw=True,
        )
        _show(f"<p><i>{html.escape(caption)}</i></p>", caption)

    def claim(self, name: str, statement: str, *checks: Check, protocol: str = "") -> None:
        """Judge a claim by its checks, show the verdict, and keep it for `claims.csv`."""
        protocol = protocol or self._protocol
        verdict, evidence = judge(checks)
        if self._synthetic:
            verdict, evidence = "untestable", f"On synthetic data, as an illustration: {evidence}"
        self._claims[name, protocol] = [name, statement, protocol, verdict, evidence]
        heading = f"{name}: {verdict}." if self._protocol else f"{name}, {protocol}: {verdict}."
        body = f"<b>{html.escape(heading)}</b> {html.escape(statement)}<br>{html.escape(evidence)}"
        _show(f"<p>{body}</p>", f"{heading} {statement} {evidence}")

    def finish(self, *, headline: pd.DataFrame, label: str, claim: str, figure: str) -> None:
        """Show the provenance and write the results.

        The arguments are what the index shows for the paper: compared cells of one result under
        each protocol, what they measure, the claim that they bear on, and a figure's name.
        """
        cells = pd.concat(self._cells.values())
        cells = cells.assign(printed=numbers(cells))[CELLS]
        claims = pd.DataFrame(self._claims.values(), columns=CLAIMS)
        first, versions = headline.iloc[0], provenance.versions()
        digits = tables.decimals(first["printed"]) if first["printed"] else 3
        run = {
            "format": results.FORMAT,
            "notebook": self.name,
            "title": self._paper.title,
            "citation": self._paper.citation,
            "synthetic": self._synthetic,
            "notice": self._notice,
            "headline": {
                "label": label,
                "claim": claim,
                "figure": figure,
                "printed": first["printed"],
                "values": {c.protocol: number(c.value, digits) for c in headline.itertuples()},
            },
            "parameters": self._parameters,
            "versions": versions,
            "source_sha256": provenance.source_hash(),
            "data_sha256": self._data,
            "seconds": round(time.perf_counter() - self._started, 1),
        }
        files = {
            "cells.csv": to_csv(cells, index=False),
            "claims.csv": to_csv(claims, index=False),
        }
        results.publish(self._folder, self._files | files, run)
        listed = ", ".join(f"{name} {version}" for name, version in versions.items())
        self.say(f"Made with {listed}. run.json has the parameters and the source and data hashes.")

    def _compare(
        self, name: str, values: pd.Series | pd.DataFrame, keys: dict[str, str]
    ) -> pd.DataFrame:
        frame = values.to_frame("value") if isinstance(values, pd.Series) else values
        frame = frame.reindex(columns=["value", "low", "high"]).astype(float)
        cells = frame.reset_index().assign(table=name, **keys)
        if "protocol" not in cells:
            cells["protocol"] = self._protocol
        cells = cells.astype(dict.fromkeys([*KEYS, "protocol"], str))
        self._cells[name] = self._paper.compare(cells)
        return self._cells[name]

    def _table(
        self,
        name: str,
        values: pd.DataFrame,
        text: pd.DataFrame,
        caption: str,
        bold: pd.DataFrame | None = None,
    ) -> None:
        self._files[f"tables/{name}.csv"] = to_csv(values)
        marked = f"{caption} Synthetic data." if self._synthetic else caption
        self._files[f"tables/{name}.tex"] = tables.to_latex(text, marked, bold).encode()
        body = f"<p><i>{html.escape(caption)}</i></p>\n{tables.to_html(text, bold)}"
        _show(body, f"{caption}\n{text.to_string()}", table=name)


def _show(body: str, plain: str, **about: str) -> None:
    # The class keeps JupyterLab from reading text between two $ as a formula.
    body = f'<div class="mathjax_ignore tex2jax_ignore">{body}</div>'
    display({"text/html": body, "text/plain": plain}, metadata={"sdpkit": about}, raw=True)
