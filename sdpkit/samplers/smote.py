"""imbalanced-learn's SMOTE, made safe for a handful of minority rows."""

from typing import Any

import numpy as np
from imblearn.over_sampling import SMOTE


class Smote(SMOTE):
    """SMOTE that lowers `k_neighbors` to what the minority allows, and skips a minority of one.

    Attributes
    ----------
    k_neighbors_ : int
        The number of neighbours used; 0 if no rows could be made.
    """

    def _fit_resample(self, X: Any, y: np.ndarray) -> tuple[Any, np.ndarray]:
        minority = np.unique(y, return_counts=True)[1].min()
        self.k_neighbors_ = int(min(self.k_neighbors, minority - 1))
        if not self.k_neighbors_:
            return X, y
        smote = SMOTE(**self.get_params() | {"k_neighbors": self.k_neighbors_})
        return smote.fit_resample(X.astype(np.float64), y)  # it would truncate integers
