"""A release to learn from and a later one to predict."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sdpkit.data.dataset import Dataset, load
from sdpkit.errors import DataError


@dataclass(frozen=True)
class Pair:
    """Two releases of the project `name`, with the same metrics in the same order."""

    name: str
    learn: Dataset
    test: Dataset


def releases(data: Dataset | Pair) -> list[Dataset]:
    """Return a pair's learning and test release, or the one data set."""
    return [data.learn, data.test] if isinstance(data, Pair) else [data]


def load_pairs(sources: Iterable[Sequence[str | os.PathLike[str]]], **options: Any) -> list[Pair]:
    """Load [learning, test] pairs, matching the test release's metrics by name.

    A pair is named after its project, or after both releases where that would be ambiguous.

    >>> load_pairs([["synthetic/alder-1", "synthetic/alder-2"]])[0].name
    'alder'
    """
    pairs = [_pair(load(learn, **options), load(test, **options)) for learn, test in sources]
    # Tables keep "all" and "average" for their summary rows.
    for longer in ("{0.name} to {1.name}", "{0.source} to {1.source}"):
        uses = Counter(pair.name for pair in pairs)
        pairs = [
            pair
            if pair.name not in ("", "all", "average") and uses[pair.name] == 1
            else replace(pair, name=longer.format(pair.learn, pair.test))
            for pair in pairs
        ]
    if repeated := [name for name, n in Counter(pair.name for pair in pairs).items() if n > 1]:
        raise DataError(f"The pair {repeated[0]} is given more than once.")
    return pairs


def _pair(learn: Dataset, test: Dataset) -> Pair:
    test = test.matched_to(learn)
    if learn.sha256 == test.sha256:
        raise DataError(
            f"{learn.source} and {test.source} hold the same data, "
            "so a model would be tested on the rows it learnt from."
        )
    first, second = (re.sub(r"([-_ ]v)?[-_. \d]*$", "", data.name) for data in (learn, test))
    return Pair(first if first == second else "", learn, test)
