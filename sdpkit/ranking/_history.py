"""What the previous release says about a module of the same name."""

import numpy as np
import pandas as pd

# Log-odds for a unit of each signal.
WEIGHTS = {"defective before": 0.4, "changed": 1.3, "defects in its package": 1.5}
PACKAGE_PRIOR = 5  # modules of average risk that each package is taken to hold besides its own


class History:
    """A labelled release whose metrics `X` are indexed by module name."""

    def __init__(self, X: pd.DataFrame, y: np.ndarray) -> None:
        excess = pd.Series(y - y.mean(), X.index)
        packages = excess.groupby(_packages(X.index))
        self.packages = packages.sum() / (packages.size() + PACKAGE_PRIOR)
        unique = ~X.index.duplicated(keep=False)
        self.X, self.excess = X[unique], excess[unique]

    def find(self, names: pd.Index) -> np.ndarray:
        """Return each name's row in this release, or -1 if it is new or repeated in either."""
        return np.where(names.duplicated(keep=False), -1, self.X.index.get_indexer(names))

    def terms(self, X: np.ndarray, names: pd.Index) -> pd.DataFrame:
        """Return the log-odds that each signal adds to each module. What is unknown adds 0."""
        rows = self.find(names)
        known, (before, changed) = rows >= 0, np.zeros((2, len(rows)))
        if known.any():
            before[known] = self.excess.to_numpy()[rows[known]]
            same = np.isclose(X[known], self.X.to_numpy()[rows[known]], atol=0, equal_nan=True)
            changed[known] = same.mean() - same.mean(axis=1)
        package = self.packages.reindex(_packages(names), fill_value=0.0)
        signals = pd.DataFrame(np.c_[before, changed, package], columns=list(WEIGHTS))
        return signals * list(WEIGHTS.values())


def module_names(X: object) -> pd.Index | None:
    """Return a frame's index if it holds names. Numbers may be mere positions, so are none."""
    if not (isinstance(X, pd.DataFrame) and X.index.inferred_type == "string"):
        return None
    names = X.index.fillna("").astype(str)
    return None if names.str.fullmatch(r"\d*").all() else names


def _packages(names: pd.Index) -> pd.Index:
    """Return the folder of a path, or else what comes before the last dot or colon.

    >>> list(_packages(pd.Index(["org.ant.Main", "src/io/read.c", "io::File", "Main"])))
    ['org.ant', 'src/io', 'io:', '']
    """
    return names.str.replace(r"[/\\][^/\\]*$|(^|[.:])[^./\\:]*$", "", regex=True)
