"""The results of a comparison, with its tests, sentences, tables and figures."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from sdpkit._files import from_home
from sdpkit.errors import UsageError, did_you_mean
from sdpkit.evaluation import posterior, scott_knott, versus

MEASURES = {
    "auc": "AUC",
    "binary_auc": "0/1 AUC",
    "mcc": "MCC",
    "f1": "F1",
    "g": "G",
    "accuracy": "Accuracy",
    "popt": "Popt",
    "ifa": "IFA",
    "recall@20%modules": "Recall in 20% of modules",
    "recall@20%loc": "Recall in 20% of lines",
    "opened@20%loc": "Modules opened in 20% of lines",
}
FLAGS = ["binary_auc", "mcc", "f1", "g", "accuracy"]  # the measures that need no order
CONTROL = "random order"
LOWER_IS_BETTER = ("ifa", "opened")
SETTINGS = {
    "within-release": "learning from part of a release and predicting the rest",
    "next-release": "learning from a release and predicting the next",
    "other-project": "learning from other projects",
}


@dataclass(frozen=True, repr=False)
class Study:
    """What `compare` found. In every mean, test and interval, each project counts once.

    `scores` has a row per dataset and method, with its `project`, the measures and the CPU
    `seconds`. Measures that end in `_new` are for the modules that were not defective before.
    `notes` has sentences on data that was left out, on samples, and on methods that warned.
    """

    scores: pd.DataFrame
    setting: str
    data: Sequence[Any]
    notes: Sequence[str]
    seed: int

    @property
    def focus(self) -> str:
        """The first method, on which the tests and sentences centre."""
        return self.scores["method"].iloc[0]

    def on(self, projects: Sequence[str]) -> "Study":
        """Return the study of some of the projects."""
        return replace(self, scores=self.scores[self.scores["project"].isin(projects)])

    def table(self, measure: str = "auc") -> pd.DataFrame:
        """Return a measure by project and method, less the methods that it does not apply to."""
        if measure not in (known := self.scores.columns[3:]):
            raise UsageError(f"The study has no measure {measure!r}.{did_you_mean(measure, known)}")
        table = self.scores.groupby(["project", "method"], sort=False)[measure].mean().unstack()
        return table[self.scores["method"].unique()].dropna(axis=1, how="all").dropna(how="all")

    def means(self) -> pd.DataFrame:
        """Return each method's mean of every measure, by falling AUC."""
        means = {name: self.table(name).mean() for name in self.scores.columns[3:-1]}
        return pd.DataFrame(means).rename_axis("method", axis=0).sort_values("auc", ascending=False)

    def versus(self, measure: str = "auc", focus: str | None = None) -> pd.DataFrame:
        """Do `versus` and `posterior` for the focus. A positive `difference` is in its favour."""
        table, focus = self._upwards(measure), focus or self.focus
        rope = 1 if measure.startswith("ifa") else 0.01
        return versus(focus, table).join(posterior(focus, table, rope))

    def groups(self, measure: str = "auc") -> pd.Series:
        """Return each method's Scott-Knott ESD group, from 1 for the best."""
        return scott_knott(self._upwards(measure))

    def summary(self, measure: str = "auc") -> str:
        """Return a few sentences on how the focus did."""
        table, name = self.table(measure), _name(measure)
        if self.focus not in table:
            return f"{name} is undefined for {self.focus} on this data."
        means, tests = table.mean(), versus(self.focus, self._upwards(measure))
        projects = f"{len(table)} project{'s' * (len(table) > 1)}"
        text = f"On {projects}, {SETTINGS[self.setting]}, {self.focus} has a mean {name} of "
        text += f"{means[self.focus]:.3f}."
        if tests.empty:
            return text
        best = tests["difference"].idxmin()
        text += f" The best of its rivals is “{best}”, with {means[best]:.3f}."
        words = {"better": "significantly better than", "worse": "significantly worse than"}
        for verdict, relation in (words | {"unclear": "not shown to differ from"}).items():
            if found := [f"“{rival}”" for rival in tests.index[tests["verdict"] == verdict]]:
                text += f" It is {relation} {', '.join(found)}."
        if (tests["verdict"] == "untestable").any():
            text += f" There are too few projects for a test against {len(tests)} to show anything."
        return text

    def check(
        self, method: str, rivals: Sequence[str], measure: str = "auc", **options: Any
    ) -> Any:
        """Return a `Check` that a method is significantly better than each of `rivals`.

        It fails if the method is significantly worse than one, and is otherwise a tie. The rival
        "random order", if the study has it, is the control.
        """
        from sdpkit.report import Check

        table = self._upwards(measure)

        def test(name: str) -> tuple[pd.DataFrame, pd.Series]:
            tests = versus(name, table.reindex(columns=[name, *rivals]))
            signs = tests["verdict"].map({"better": 1.0, "unclear": 0.0, "worse": -1.0})
            return tests, pd.Series([signs.min()], name=name)

        (tests, outcome), detail = test(method), ""
        if outcome.notna().all():
            best, count = tests.loc[tests["difference"].idxmin()], tests["verdict"].value_counts()
            detail = (
                f"Over {len(table)} projects, its mean lead over “{best.name}” is "
                f"{best['difference']:z.3f} (95% interval {best['low']:z.3f} to "
                f"{best['high']:z.3f}). The test is on ranks, and its p is {best['p_holm']:.2g}."
            )
            detail += (
                f" Of its {len(tests)} rivals, it is significantly better than "
                f"{count.get('better', 0)} and worse than {count.get('worse', 0)}."
            ) * (len(tests) > 1)
        others = rivals[0] if len(rivals) == 1 else f"each of its {len(rivals)} rivals"
        control = test(CONTROL)[1] if CONTROL in table and CONTROL not in rivals else None
        text = f"{method} is significantly better than {others} in {_name(measure)}"
        return Check(text, outcome, detail, control=control, **options)

    def show(self, report: Any, measure: str = "auc") -> None:
        """Put the study's tables and figure into a `Report`, with tests of one measure."""
        from sdpkit.report import plots

        name, means = _name(measure), self.means()
        for part, which in {"": "all modules", "_new": "modules not defective before"}.items():
            own = means.filter([f"{each}{part}" for each in MEASURES])
            if own.shape[1]:
                own.columns = [MEASURES[column.removesuffix("_new")] for column in own]
                caption = f"Means over the projects, for {which}."
                report.table(f"means{part}", own, caption, {"IFA": 1})
        table = self.table(measure)
        report.table("projects", table, f"{name} on each project.", digits=2)
        if len(table.dropna()) > 1 and self.focus in table and table.shape[1] > 1:
            groups, tests = self.groups(measure), self.versus(measure)
            ranked = pd.DataFrame({"group": groups, name: table.mean()}).loc[groups.index]
            report.table("groups", ranked, f"Scott-Knott ESD groups by {name}; 1 is best.")
            tests = tests.loc[groups.index.drop(self.focus)]
            caption = f"{self.focus} against each rival in {name}"
            report.table("tests", tests.drop(columns=["p", "direction"]), f"{caption}. {_COLUMNS}")
            figure = plots.gaps(pd.concat({name: tests}), f"Mean lead of {plots.short(self.focus)}")
            report.figure("leads", figure, f"{caption}, with paired 95% intervals.")

    def save(self, folder: str | os.PathLike[str], measure: str = "auc") -> Path:
        """Write the tables as CSV and LaTeX, the figure, and a page. Return the page's path."""
        from sdpkit._output import pages

        report = self._report(folder, measure)
        cells = self.scores.drop(columns=["project", "seconds"]).set_index(["dataset", "method"])
        report.check("scores", cells.rename_axis(columns="measure").stack())
        report.finish(why=self._text(measure))
        return pages.build(from_home(folder))

    def _report(self, folder: Any, measure: str) -> Any:
        import matplotlib.pyplot as plt

        from sdpkit.report import Report

        with plt.rc_context():  # a report has its own style
            parameters = {"output_dir": folder, "setting": self.setting, "seed": self.seed}
            report = Report("study", protocol="leak-free", **parameters)
            report.say(self._text(measure))
            self.show(report, measure)
            report.use(self.data)
        return report

    def _text(self, measure: str) -> str:
        measures = [each for each in (measure, f"{measure}_new") if each in self.scores]
        return "\n".join([*map(self.summary, measures), *self.notes])

    def _upwards(self, measure: str) -> pd.DataFrame:
        return self.table(measure) * (-1 if measure.startswith(LOWER_IS_BETTER) else 1)

    def _ipython_display_(self) -> None:
        self._report(Path(tempfile.gettempdir(), "never written"), "auc")

    def __repr__(self) -> str:
        return self._text("auc")


_COLUMNS = (
    "The mean difference has a 95% interval from low to high. The verdict goes by Wilcoxon's test "
    "with Holm's correction, and delta is Cliff's. Better, equal and worse are the probabilities "
    "of the Bayesian signed-rank test."
)


def _name(measure: str) -> str:
    name = MEASURES.get(measure.removesuffix("_new"), measure)
    return f"{name} on the modules not defective before" if measure.endswith("_new") else name
