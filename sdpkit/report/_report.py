"""The object through which a notebook shows its results and saves them."""

import copy
import html
import io
import json
import time
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from types import SimpleNamespace
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython import get_ipython
from IPython.display import display

from sdpkit._files import from_home
from sdpkit._jobs import provenance
from sdpkit._output import results
from sdpkit._output.text import to_csv
from sdpkit._settings import parameters as rules
from sdpkit.data import Dataset, Pair, describe, find_size, releases
from sdpkit.errors import UsageError, did_you_mean
from sdpkit.evaluation import Evaluation, evaluate
from sdpkit.report import _printed, _tables, plots
from sdpkit.report._claims import RULE, Check, judge, protocols_in
from sdpkit.report._kernel import Watch, is_parameter
from sdpkit.report._printed import KEYS, Paper, agreement, numbers

PUBLISHED = "as published"
CELLS = [*KEYS, "protocol", "printed", "value"]
CLAIMS = ["claim", "statement", "protocol", "verdict", "evidence"]
SYNTHETIC = "This run uses synthetic data. It shows how the kit works, and is no evidence."
AGAIN = "Run all cells from the one that makes the Report down."


class Report:
    """The results of one run of a notebook.

    Each call shows something and keeps it; calling again under the same name replaces it. `finish`
    writes everything to `output_dir` at once, so a run that fails leaves earlier results alone. The
    checked values are in `parameters`. After `use`, `places` numbers the sets as the paper does.

    `name` is that of the paper's files in `published/`. The parameters are the plain values among
    `variables`, a notebook's ``globals()``, or are given one by one. Cells and claims that name no
    protocol have `protocol`, and `as_published` is a notebook's own name for a guessed one.
    """

    def __init__(
        self,
        name: str,
        variables: dict[str, Any] | None = None,
        *,
        protocol: str = PUBLISHED,
        as_published: str = PUBLISHED,
        **parameters: Any,
    ) -> None:
        self._variables = {} if variables is None else variables
        early = takewhile(lambda item: not isinstance(item[1], Report), self._variables.items())
        self._live = rules.check({k: v for k, v in early if is_parameter(k, v)})
        self._variables.update(copy.deepcopy(self._live))
        self._parameters = self._live | rules.check(parameters)
        self._folder = from_home(self._parameters.pop("output_dir", f"results/interactive/{name}"))
        results.check_folder(self._folder, notebook=name)
        self.name, self.parameters = name, SimpleNamespace(**self._parameters)
        self._paper, self._started = Paper(name), time.perf_counter()
        self._protocol, self._as_published = protocol, as_published
        earlier = [v for v in self._variables.values() if isinstance(v, Report) and v.name == name]
        self._watch: Watch = earlier[0]._watch if earlier else Watch(self._variables)
        self._data: dict[str, str] | None = None
        self._synthetic, self._notice, self.places = False, "", dict[str, int]()
        self._begin()
        plots.use_style()

    def use(self, data: Sequence[Dataset | Pair]) -> None:
        """Show the run's data. It and the settings decide which printed numbers are compared."""
        parts = {each.name: releases(each) for each in data}
        read = {each.source: each for group in parts.values() for each in group}
        hashes = {source: each.sha256 for source, each in read.items()}
        if self._data is not None and self._data != hashes:
            self._begin()
        self._data, self._synthetic = hashes, any(each.synthetic for each in read.values())
        sources = {name: [each.source for each in group] for name, group in parts.items()}
        notice = self._paper.limit_to({} if self._synthetic else sources, self._parameters)
        self._notice = SYNTHETIC if self._synthetic else notice
        self.places = self._paper.places(sources)
        self.say(self._notice)
        self.table("data", describe(read.values()), "How each table was read.", digits=1)

    def evaluate(
        self, methods: Any, data: Any, protocols: Any = None, **options: Any
    ) -> Evaluation:
        """Call `evaluate` with this run's `seed`, `n_jobs` and `cache`, and show any warnings."""
        self._check_current()
        given = self._parameters.keys() & {"seed", "n_jobs", "cache"}
        options = {name: self._parameters[name] for name in given} | options
        result = evaluate(methods, data, protocols, **options)
        self._check_current(result.scores)
        self.say(" ".join(result.warnings()))
        return result

    def has_size(self, data: Sequence[Dataset | Pair]) -> bool:
        """Return whether every set has the `size_metric`, or one named like a size. Say if not."""
        metric = self._parameters.get("size_metric")
        tables = {each.name: releases(each)[0].X for each in data}
        if lacking := [name for name, X in tables.items() if (metric or find_size(X)) not in X]:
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

    def table(self, name: str, table: Any, caption: str, digits: _tables.Digits = 3) -> None:
        """Show a table, and keep it as `tables/<name>.csv` (unrounded) and `.tex`."""
        self._check_current(table)
        table = pd.DataFrame(table)
        self._table(name, table, _tables.as_text(table, digits), caption)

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
        digits: _tables.Digits = 3,
        bold_highest: bool = False,
        ranges: bool = False,
        **keys: str,
    ) -> pd.DataFrame:
        """Do as `check`, and show and keep a table with the printed numbers beside ours.

        A compared number has the paper's digits; `digits`, for all or by measure, is for the rest.
        With `ranges`, each of ours is followed by its spread.
        """
        cells = self._compare(name, values, keys)
        laid_out, text = _tables.side_by_side(cells, rows, columns, digits, ranges)
        bold = _tables.highest(text) if bold_highest else None
        self._table(name, laid_out, text, f"{caption} {agreement(cells)}".strip(), bold)
        return cells

    def counts(
        self, name: str, sets: Mapping[str, Any], measures: Sequence[str], caption: str
    ) -> None:
        """Compare counts with the paper's. `sets` gives data sets, or a dict of them, by heading.

        The measures are modules, defective, non_defective, defective_pct, metrics and attributes.
        """
        counts = _printed.counts(sets)[list(measures)].stack()
        self._counts.add(name)
        columns = ["method", "measure"] if len(sets) > 1 else ["measure"]
        digits = {measure: int(measure == "defective_pct") for measure in measures}
        self.compare(name, counts, caption, columns=columns, digits=digits, protocol=PUBLISHED)

    def figure(self, name: str, drawing: Any, caption: str) -> None:
        """Show a figure, axes or seaborn grid, and keep it as `figures/<name>.png` and `.pdf`."""
        plt.close(figure := drawing.figure)
        self._check_current()
        if self._synthetic:
            figure.text(0.01, 1, "synthetic data", va="bottom", color="#777777", fontsize=9)
        figure.draw_without_rendering()
        figure.set_layout_engine("none")  # laying out again would take as long as drawing
        box = figure.get_tightbbox().padded(0.08)
        for kind, metadata in {"png": None, "pdf": {"CreationDate": None}}.items():
            buffer = io.BytesIO()
            figure.savefig(buffer, format=kind, dpi=150, metadata=metadata, bbox_inches=box)
            self._files[f"figures/{_file_name(name)}.{kind}"] = buffer.getvalue()
        image = {"width": round(100 * box.width), "alt": caption}
        about = {"image/png": image, "sdpkit": {"figure": name}}
        self._shown["figure", name] = {"data": {}, "metadata": about}
        if get_ipython():
            png = b64encode(self._files[f"figures/{name}.png"]).decode()
            display({"image/png": png, "text/plain": caption}, metadata=about, raw=True)
        _show(f"<p><i>{html.escape(caption)}</i></p>", caption, repeated=True)

    def explain_verdicts(self) -> None:
        """Say how checks become a verdict."""
        self.say(RULE)

    def claim(
        self,
        name: str,
        statement: str,
        *checks: Check,
        protocol: str = "",
        ours: bool = False,
        see: str | Sequence[str] = (),
        guess: str = "",
        about: str = "",
    ) -> None:
        """Judge a claim by its checks under each of their protocols, and keep it for `claims.csv`.

        `protocol` is the only one to judge it under, and `ours` marks our own question. `see` names
        the tables and figures with the evidence, `guess` is a sentence on a reading that the
        verdict rests on, and `about` is another notebook whose claim this one tests on new data.
        """
        self._check_current(*(check.outcomes for check in checks))
        see = [see] if isinstance(see, str) else list(see)
        for each in see:
            _check_known("table or figure", each, (shown for _, shown in self._shown))
        found = {each: None for check in checks for each in protocols_in(check.outcomes)}
        statement = f"{results.OURS * ours}{statement}"
        self._about[name] = {"ours": ours, "see": see, "guess": guess, "about": about}
        other = bool(self._notice) and not self._synthetic
        prefix = "On synthetic data, as an illustration: " * self._synthetic + results.OTHER * other
        lines = []
        for each in [protocol] if protocol else found or [self._protocol]:
            verdict, evidence = judge([check.under(each) for check in checks])
            verdict = "untestable" if self._synthetic else verdict
            whole = f"{prefix}{evidence} {guess}".strip()
            self._claims[name, each] = [name, statement, each, verdict, whole]
            head = f"{each[:1].upper()}{each[1:]}: {verdict}{results.HERE * other}."
            lines.append((head, evidence))
        lines = [(f"{name}.", f"{statement} {guess}".strip()), *lines]
        body = "<br>".join(f"<b>{html.escape(a)}</b> {html.escape(b)}" for a, b in lines)
        _show(f"<p>{body}</p>", "\n".join(map(" ".join, lines)))

    def finish(
        self,
        *,
        claim: str = "",
        headline: pd.DataFrame | None = None,
        label: str = "",
        why: str = "",
        figure: str = "",
    ) -> None:
        """Write the results, and say where. The arguments are what the index shows.

        They are the main `claim` and `figure`, by default the first of each; the compared cells of
        the `headline` number, and its `label`; and a sentence, written by code, on `why`.
        """
        self._check_current()
        figures = [name for kind, name in self._shown if kind == "figure"]
        claim = _check_known("claim", claim or next(iter(self._about), ""), self._about)
        figure = _check_known("figure", figure or next(iter(figures), ""), figures)
        columns = [*CELLS, "status", "source"]
        cells = pd.concat([*self._cells.values()] or [pd.DataFrame(columns=columns, dtype=str)])
        notice = self._paper.check_all_used(cells)
        keyed = {"protocol": {self._as_published: PUBLISHED}}
        claims = pd.DataFrame(self._claims.values(), columns=CLAIMS).replace(keyed)
        versions = provenance.versions()
        run = {
            "format": results.FORMAT,
            "notebook": self.name,
            "title": self._paper.title,
            "citation": self._paper.citation,
            "note": self._paper.note,
            "synthetic": self._synthetic,
            "notice": self._notice or notice,
            "protocols": {PUBLISHED: self._as_published},
            "headline": {"label": label, "claim": claim, "figure": figure, "why": why}
            | _printed.headline(headline, self._as_published),
            "agreement": _printed.tally(cells[~cells["table"].isin(self._counts)]),
            "claims": self._about,
            "parameters": self._parameters,
            "versions": versions,
            "source_sha256": provenance.source_hash(),
            "data_sha256": self._data,
            "seconds": round(time.perf_counter() - self._started, 1),
        }
        cells = cells.assign(printed=numbers(cells))[CELLS].replace(keyed)
        files = {
            "cells.csv": to_csv(cells, index=False),
            "claims.csv": to_csv(claims, index=False),
            results.SHOWN: json.dumps([*self._shown.values()]).encode(),
        }
        kept = results.publish(self._folder, self._files | files, run)
        listed = ", ".join(f"{name} {version}" for name, version in versions.items())
        self.say(f"Made with {listed}. run.json has the parameters and the source and data hashes.")
        saved = f"The tables, figures and verdicts are saved in {self._folder.absolute()}. {kept}"
        _show(f"<p>{html.escape(saved)}</p>", saved, saved=True)
        if kept and not get_ipython():
            print(kept)

    def _begin(self) -> None:
        """Forget all results, and refuse from now on those that the notebook computed before."""
        self._files: dict[str, bytes] = {}
        self._shown: dict[tuple[str, str], Any] = {}
        self._cells: dict[str, pd.DataFrame] = {}
        self._claims: dict[tuple[str, str], list[str]] = {}
        self._about: dict[str, dict[str, Any]] = {}
        self._counts: set[str] = set()  # tables that describe the data, and hold no result
        self._watch.outdate()

    def _check_current(self, *values: Any) -> None:
        """Refuse results that may not be from this report's data and parameters."""
        now = rules.check({name: self._variables.get(name) for name in self._live})
        if changed := [name for name in now if now[name] != self._live[name]]:
            raise UsageError(f"{changed[0]} has changed since the Report was made. {AGAIN}")
        if self._data is None and self._parameters.keys() & {"datasets", "pairs", "demo"}:
            raise UsageError(f"This Report has not been given its data by report.use. {AGAIN}")
        if culprits := self._watch.culprits:
            raise UsageError(f"{min(culprits)} was computed for other data or parameters. {AGAIN}")
        sources = {s for each in values for s in getattr(each, "attrs", {}).get("sources", ())}
        if others := sources - (self._data or {}).keys():
            raise UsageError(f"These results are from {min(others)}, which report.use lacks.")

    def _compare(self, name: str, values: Any, keys: dict[str, str]) -> pd.DataFrame:
        self._check_current(values)
        frame = values.to_frame("value") if isinstance(values, pd.Series) else values
        cells = frame.reset_index().assign(table=name, **keys)
        cells = cells.assign(**{c: cells.get(c, float("nan")) for c in ("low", "high")})
        cells["protocol"] = cells.get("protocol", self._protocol)
        for key in (key for key in [*KEYS, "value"] if key not in cells):
            raise UsageError(f"The values of {name} need a {key}: an index level, or {key}=.")
        kinds = {"value": float, "low": float, "high": float, "protocol": str}
        kinds |= dict.fromkeys(KEYS, str)
        cells = cells.astype(kinds).replace({"protocol": {self._as_published: PUBLISHED}})
        if len(twice := cells[cells.duplicated([*KEYS, "protocol"])]):
            cell = ", ".join(twice[[*KEYS, "protocol"]].iloc[0])
            raise UsageError(f"The cell {cell} has several values. Take their mean first.")
        cells = self._paper.compare(cells).replace({"protocol": {PUBLISHED: self._as_published}})
        self._cells[name] = cells
        return cells.copy()

    def _table(
        self, name: str, values: pd.DataFrame, text: pd.DataFrame, caption: str, bold: Any = None
    ) -> None:
        marked = f"{caption} Synthetic data." if self._synthetic else caption
        self._files[f"tables/{_file_name(name)}.csv"] = to_csv(values)
        self._files[f"tables/{name}.tex"] = _tables.to_latex(text, marked, bold).encode()
        body = f"<p><i>{html.escape(caption)}</i></p>\n{_tables.to_html(text, bold)}"
        self._shown["table", name] = _show(body, f"{caption}\n{text.to_string()}", table=name)


def _show(body: str, plain: str, **about: Any) -> dict[str, Any]:
    """Display HTML in a notebook, and nothing in a script. Return it as a cell's output."""
    # The class keeps JupyterLab from reading text between two $ as a formula.
    data = {"text/html": f'<div class="mathjax_ignore tex2jax_ignore">{body}</div>'}
    if get_ipython():
        display(data | {"text/plain": plain}, metadata={"sdpkit": about}, raw=True)
    return {"data": data, "metadata": {"sdpkit": about}}


def _check_known(kind: str, name: str, known: Iterable[str]) -> str:
    if name and name not in (known := list(known)):
        raise UsageError(f"The report has no {kind} named {name!r}.{did_you_mean(name, known)}")
    return name


def _file_name(name: str) -> str:
    if not name or name.startswith(".") or set(name) & set('/\\:*?"<>|'):
        raise UsageError(f"{name!r} cannot be a file's name, so give the table or figure another.")
    return name
