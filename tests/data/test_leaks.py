"""Metrics that give the label away, and which of two labels means defective."""

import numpy as np
import pytest
from scipy.stats import norm

from sdpkit import DataError, load
from sdpkit.data import (
    DEMO_PAIRS,
    check_labels,
    defective_class,
    explain,
    load_all,
    load_like,
    load_pairs,
    make_releases,
    rank_auc,
)

TABLE, LATER = make_releases(200)
BUGS, LOC = TABLE["bug"], TABLE["loc"]
SOME = (BUGS > 0) & (TABLE.index % 3 == 0)
COPIES = {
    "exact": BUGS,
    "flag": BUGS > 0,
    "inverted": BUGS == 0,
    "scaled": 3 - 0.1 * BUGS,
    "monotone": np.log1p(BUGS),
    "per line": BUGS / LOC,
    "shifted metric": LOC + 1e6 * BUGS,
    "with gaps": BUGS.mask(TABLE.index % 4 == 0),
    "gaps where clean": LOC.where(BUGS > 0),
    "gaps where defective": LOC.mask(BUGS > 0),
    "some gaps": LOC.mask(SOME),
    "partial": BUGS * SOME,
    "partial around its usual value": 5 + SOME * (-1) ** (TABLE.index % 2),
}


@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_of_the_label_is_refused_until_it_is_dropped_or_kept(kind):
    table = TABLE.assign(fixes=COPIES[kind])
    assert "Gives the label away: 'fixes'" in explain(load(table))
    with pytest.raises(DataError, match=r"'fixes'.*--drop.*--keep"):
        load_all([table])
    assert "fixes" in load_all([table], keep="fixes")[0].X
    assert load_all([table], drop="fixes")[0].sha256 == load(TABLE).sha256


def test_a_copy_is_refused_in_either_release_and_under_any_name():
    honest, copied = LATER.assign(past_bugs=LATER["noc"]), TABLE.assign(past_bugs=BUGS)
    for pair in ([honest, copied], [copied, honest]):
        with pytest.raises(DataError, match="'past_bugs'"):
            load_pairs([pair])
    with pytest.raises(DataError, match="'past_bugs'"):
        check_labels(load_like(copied, load(honest)))


def test_history_may_mark_a_few_defective_modules_and_no_clean_one():
    assert "past_fixes" in load_all([TABLE.assign(past_fixes=SOME)])[0].X


def test_chance_allows_for_the_rows_and_the_columns():
    few = TABLE.assign(fixes=BUGS).groupby(BUGS > 0).head(7)
    with pytest.raises(DataError, match="'fixes'"):
        check_labels(load(few[["loc", "fixes", "bug"]]))
    assert "Gives the label away" not in explain(load(few))


@pytest.mark.parametrize(("rows", "defective"), [(20, 3), (40, 11), (500, 3), (2000, 400)])
def test_a_strong_honest_metric_passes(rows, defective):
    y, table = np.arange(rows) < defective, make_releases(rows, releases=1)[0]
    noise = np.random.default_rng(0).normal(size=(20, rows))
    metrics = {f"m{at}": 2**0.5 * norm.ppf(0.9) * y + each for at, each in enumerate(noise)}
    assert np.mean([rank_auc(m[y], m[~y]) for m in metrics.values()]) == pytest.approx(
        0.9, abs=0.05
    )
    assert len(load_all([table.assign(bug=y, **metrics)])) == 1


def test_the_synthetic_sets_pass():
    assert len(load_pairs(DEMO_PAIRS)) == 6


@pytest.mark.parametrize(
    "classes",
    [("buggy", "clean"), ("Y", "N"), (True, False), (1, -1), (1.0, 0.0), (b"Y", b"N"), ("1", "0")],
)
def test_the_defective_class_is_found_in_either_order(classes):
    for order in (classes, np.array(classes[::-1])):
        assert defective_class(order) == classes[0]


@pytest.mark.parametrize("classes", [(1, 2), ("a", "b"), ("yes", "buggy"), ("no", "clean")])
def test_an_unclear_coding_is_refused(classes):
    with pytest.raises(DataError, match="means defective"):
        defective_class(classes)
