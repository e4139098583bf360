"""What each verdict means, and the words that go with verdicts wherever they are shown."""

from collections import Counter
from collections.abc import Iterable, Mapping

MEANINGS = {
    "holds": "Every check passes.",
    "partly": "At least half of the checks pass, but not all.",
    "tie": "The lead lies within its own spread, so neither side is ahead.",
    "depends on the seed": "Other random numbers give another verdict.",
    "depends on the reading": "The paper can be read in several ways, and their verdicts differ.",
    "inconclusive": "The checks pass, but they also pass for a control, such as a random pick.",
    "fails": "Fewer than half of the checks pass.",
    "untestable": "No check could have passed or failed on this data.",
}
RULE = (
    "Each claim is split into checks, which are ours. A check is made once per seed, and passes if "
    "it is true in 95% of them. A claim holds if all its checks pass, holds partly if half of them "
    "do, and otherwise fails. A lead that lies within its spread over the seeds is a tie. Where "
    "the seed, or the way the paper is read, decides the verdict, the verdict says so. Checks are "
    "also made on a control that should not pass. If it passes them too, the claim is inconclusive."
)
OURS = "Our question: "
OTHER = "This run is not the paper's experiment. "
HERE = " in this run, which is not the paper's experiment"
ILLUSTRATION = "On synthetic data, as an illustration: "
_COUNTED = {  # for one claim, and for several
    "holds": ("holds", "hold"),
    "partly": ("holds partly", "hold partly"),
    "tie": ("is a tie", "are ties"),
    "fails": ("fails", "fail"),
    "inconclusive": ("is inconclusive", "are inconclusive"),
    "untestable": ("is untestable", "are untestable"),
}


def tally(verdicts: Iterable[str]) -> str:
    """Count verdicts in words.

    >>> tally(["fails", "holds", "fails", "depends on the seed"])
    '1 holds, 1 depends on the seed, 2 fail'
    """
    counts = Counter(verdicts)
    forms = {v: _COUNTED.get(v, (v, v.replace("depends", "depend"))) for v in [*MEANINGS, *counts]}
    return ", ".join(f"{counts[v]} {forms[v][counts[v] > 1]}" for v in forms if counts[v])


def agreement(statuses: Mapping[str, int]) -> str:
    """Say whether a rerun got the paper's numbers, from how many cells have each status.

    >>> agreement({"match": 5, "noise": 2, "miss": 1})
    'Of 8, we match 5 exactly and 2 within our random spread, and miss 1.'
    """
    if not (total := sum(statuses.values())):
        return "None can be compared."
    match, noise, miss = (statuses.get(status, 0) for status in ("match", "noise", "miss"))
    near = f" and {noise} within our random spread" * bool(noise)
    return f"Of {total}, we match {match} exactly{near}{f', and miss {miss}' * bool(miss)}."
