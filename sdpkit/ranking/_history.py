"""What the previous release says about the same modules, even if their package was renamed."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sdpkit.ranking._weights import HISTORY

PACKAGE_PRIOR = 5  # modules of average risk that each package is taken to hold besides its own
_LAST_PART = r"[/\\][^/\\]*$|(^|[.:])[^./\\:]*$"  # of a path, or else of a dotted name


class History(NamedTuple):
    """A labelled release, with the names of its modules."""

    X: np.ndarray
    y: np.ndarray
    names: pd.Index

    def find(self, names: pd.Index) -> np.ndarray:
        """Return each module's row in this release, or -1 if it is new or cannot be told apart.

        A name that is not found is matched by its last parts, if only one module on each side
        ends so: `lang3.text.Builder` finds `lang.text.Builder`.
        """
        rows = np.full(len(names), -1)
        mark = r"[/\\]+" if names.str.contains(r"[/\\]").any() else r"[.:]+"
        parts = [each.str.split(mark, regex=True) for each in (self.names, names)]
        for last in (0, 3, 2, 1):  # 0 takes all
            old, new = (each.str[-last:].str.join("/") for each in parts)
            free = np.setdiff1d(np.flatnonzero(~old.duplicated(keep=False)), rows)
            found = np.append(free, -1)[old[free].get_indexer(new)]
            rows = np.where((rows < 0) & ~new.duplicated(keep=False), found, rows)
        return rows

    def terms(self, X: np.ndarray, names: pd.Index) -> pd.DataFrame:
        """Return the terms of `HISTORY` for a later release: all 0 if it shares no module."""
        rows = self.find(names)
        if not (known := rows >= 0).any():
            return pd.DataFrame(0.0, range(len(X)), list(HISTORY))
        changed = 1 - np.isclose(X, self.X[rows], atol=0, equal_nan=True).mean(axis=1)
        same, before = known & (changed == 0), known * (self.y[rows] - self.y.mean())
        # Where little changes and defects are rare, most of them are still there a release later.
        lasting = same[known].mean() * (1 - self.y.mean()) ** 4
        package = pd.factorize(names.str.replace(_LAST_PART, "", regex=True))[0]
        nearby = np.bincount(package, before) / (np.bincount(package, known) + PACKAGE_PRIOR)
        new = (~known & ~names.duplicated(keep=False)) - np.mean(~known)
        changed, unchanged = (known * (each - each[known].mean()) for each in (changed, same))
        terms = [before, changed, unchanged, new, nearby[package]]
        terms += [lasting * each for each in (new, before, same * self.y[rows])]
        return pd.DataFrame(dict(zip(HISTORY, terms, strict=True)))


def module_names(X: object) -> pd.Index | None:
    """Return a frame's index if it holds names. Numbers may be mere positions, so are none."""
    if not (isinstance(X, pd.DataFrame) and X.index.inferred_type == "string"):
        return None
    names = X.index.fillna("").astype(str)
    return None if names.str.fullmatch(r"\d*").all() else names
