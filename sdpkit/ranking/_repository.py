"""Assess the files at a repository's HEAD, and try the same recipe on its own past."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit, softmax

from sdpkit.mining import mine
from sdpkit.ranking._assessment import Assessment, Trial, listed
from sdpkit.ranking._weights import REPOSITORY, USUAL_RATE, learn

FIRMNESS = 200
# A term is the logarithm of a column plus this, less its mean over the files.
OFFSETS = dict.fromkeys(REPOSITORY, 1.0) | {"age_days": 30, "idle_days": 15, "partner_activity": 0}
OFFSETS |= {"past_changes_faded": 0.2, "past_fixes_faded": 0.5, "past_authors_faded": 0.5}


def assess_repository(repository: Any, options: dict[str, Any]) -> Assessment:
    tables, head, notes = mine(repository, n_jobs=None, **options)
    tried = [table for table in tables.values() if 0 < (table["bugs"] > 0).mean() < 1]
    gains = terms(head) * weights_after(tried)
    rate = np.mean([(table["bugs"] > 0).mean() for table in tried] or USUAL_RATE)
    lead = np.log(len(head) * softmax(gains.sum(axis=1)))  # the mean odds are those of the rate
    reasons = [*map(_reasons, head.itertuples(), gains.itertuples())]
    modules = listed(head.index, expit(lead + logit(rate)), rate, head["loc"].to_numpy(), reasons)
    basis = f"a backtest on {_count(len(tried), 'snapshot')} of its own past"
    if not tried:
        basis = "the history is too short, or has too few fixes, for a backtest"
        notes.append("With no such past, the order rests on weights learnt from other projects.")
    return Assessment(modules, notes, backtest(tried), basis)


def terms(table: pd.DataFrame) -> pd.DataFrame:
    logs = np.log(table[list(OFFSETS)] + pd.Series(OFFSETS))
    return logs - logs.mean()


def weights_after(tables: list[pd.DataFrame], prior: Any = REPOSITORY) -> pd.Series:
    return learn(prior, FIRMNESS, [(terms(each), each["bugs"]) for each in tables[-10:]])


def backtest(tables: list[pd.DataFrame], prior: Any = REPOSITORY) -> list[Trial]:
    """Score each snapshot with weights that have seen only the ten before it."""
    trials = []
    for place, table in enumerate(tables):
        risk = expit((terms(table) * weights_after(tables[:place], prior)).sum(axis=1))
        hotspots = table["loc"] * table["past_changes_faded"]
        rivals = {"hotspots": hotspots, "recent fixes": table["past_fixes_faded"]}
        trials.append((np.sign(table["bugs"]), risk, table["loc"], rivals))
    return trials


def _reasons(file: Any, gain: Any) -> str:
    """Give the recent evidence, the size, and what else clearly raises the score."""
    fixes, changes = _count(file.recent_fixes, "fix", "es"), _count(file.recent_changes, "change")
    recent = f"{changes} by {_count(file.recent_authors, 'author')} in the last year"
    older = _count(file.fixes_before - file.recent_fixes, "older fix", "es")
    facts = {
        f"{fixes} in {recent}" if file.recent_fixes else recent: file.recent_changes,
        older: file.fixes_before > file.recent_fixes and gain.past_fixes_faded > 0.1,
        _count(file.loc, "line"): True,
        _count(file.imports, "import"): gain.imports > 0.3,
        "changes with busy files": gain.partner_activity > 0.4,
        f"only {_count(file.age_days, 'day')} old": gain.age_days > 0.3,
    }
    return ", ".join(fact for fact in facts if facts[fact])


def _count(number: float, noun: str, ending: str = "s") -> str:
    return f"{number:,.0f} {noun}{ending * (int(number) != 1)}"
