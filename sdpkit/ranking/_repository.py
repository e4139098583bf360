"""Assess the files at a repository's HEAD, and try the same recipe on its own past."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit, logsumexp

from sdpkit.mining import mine
from sdpkit.ranking._trust import Assessment, Trial
from sdpkit.ranking._weights import CUTOFF, REPOSITORY, USUAL_RATE, learn

FIRMNESS = 200
# A term is the logarithm of a column plus this, less its mean over the files.
OFFSETS = {"past_changes_faded": 0.2, "past_fixes_faded": 0.5, "past_authors_faded": 0.5}
OFFSETS |= {"loc": 1, "imports": 1, "age_days": 30, "idle_days": 15, "partner_activity": 0}


def assess_repository(repository: Any, options: Mapping[str, Any]) -> Assessment:
    tables, head, notes = mine(repository, n_jobs=None, **options)
    tried = {name: table for name, table in tables.items() if 0 < (table["bugs"] > 0).mean() < 1}
    gains = terms(head) * weights_after(list(tried.values()))
    rate = np.mean([(table["bugs"] > 0).mean() for table in tried.values()] or USUAL_RATE)
    lead = gains.sum(axis=1).to_numpy()
    lead = lead - logsumexp(lead, b=1 / len(lead))  # so that the mean odds are those of the rate
    modules = {
        "module": head.index,
        "score": expit(lead + logit(rate)),
        "flagged": lead > CUTOFF,
        "size": head["loc"].to_numpy(float),
        "reasons": [*map(_reasons, head.itertuples(), gains.itertuples())],
    }
    if tried:
        basis = f"a backtest on {len(tried)} snapshots since {min(name[-10:] for name in tried)}"
    else:
        basis = "the history is too short, or has too few fixes, for a backtest"
        notes.append("With no such past, the order rests on weights learnt from other projects.")
    return Assessment(pd.DataFrame(modules), notes, backtest(list(tried.values())), basis)


def terms(table: pd.DataFrame) -> pd.DataFrame:
    logs = np.log(table[list(OFFSETS)] + pd.Series(OFFSETS))
    return logs - logs.mean()


def weights_after(tables: list[pd.DataFrame], prior: Any = REPOSITORY) -> pd.Series:
    return learn(prior, FIRMNESS, [(terms(each), each["bugs"].to_numpy() > 0) for each in tables])


def backtest(tables: list[pd.DataFrame], prior: Any = REPOSITORY) -> list[Trial]:
    """Score each snapshot with weights that have seen only the ten before it."""
    trials = []
    for place, table in enumerate(tables):
        risk = expit((terms(table) * weights_after(tables[:place][-10:], prior)).sum(axis=1))
        rivals = {
            "hotspots": table["loc"] * table["past_changes_faded"],
            "recent fixes": table["past_fixes_faded"],
        }
        trials.append(Trial(np.sign(table["bugs"]), risk, table["loc"], rivals))
    return trials


def _reasons(file: Any, gain: Any) -> str:
    """Give the recent evidence, the size, and what else clearly raises the score."""
    fixes, changes = _count(file.recent_fixes, "fix", "es"), _count(file.recent_changes, "change")
    recent = f"{changes} by {_count(file.recent_authors, 'author')} in the last year"
    facts = {
        f"{fixes} in {recent}" if file.recent_fixes else recent: file.recent_changes,
        _count(file.fixes_before - file.recent_fixes, "older fix", "es"): gain.past_fixes_faded
        > 0.1,
        _count(file.loc, "line"): True,
        _count(file.imports, "import"): gain.imports > 0.3,
        "changes with busy files": gain.partner_activity > 0.4,
        f"only {_count(file.age_days, 'day')} old": gain.age_days > 0.3,
    }
    return ", ".join(fact for fact in facts if facts[fact] and not fact.startswith("0 older"))


def _count(number: float, noun: str, ending: str = "s") -> str:
    return f"{number:,.0f} {noun}{ending * (int(number) != 1)}"
