"""Expectation-maximisation with the label as the missing value (Seliya and Khoshgoftaar, 2004)."""

import numpy as np
from scipy.linalg import solve_triangular

from sdpkit._base import count, number, with_fields
from sdpkit._settings.checks import check_choice
from sdpkit.errors import DataError
from sdpkit.semisupervised._base import OddsLearner, Tally


@with_fields
class EMSemi(OddsLearner):
    """One Gaussian for each class, fitted to the labelled rows and those marked -1 by EM.

    It starts from the labelled rows. Each round then shares every unlabelled row between the
    classes by its posterior, and refits the priors, means and covariances. Nothing is approximated.
    `log_likelihoods_` has that of all the rows, at the start and after each round.

    The `covariance` is "diagonal" or "full". `ridge` is added to each variance; the default suits
    z-scores, and keeps a few labelled rows from giving their class too narrow a shape. It stops
    when no posterior moves by `tol`, and `max_iter=0` fits the labelled rows alone. `scale` is as
    for `LDS`.
    """

    covariance: str = "diagonal"
    ridge: float = number(0.5, zero=False)
    max_iter: int = count(100, 0)
    tol: float = number(1e-3)
    scale: str | None = "log"

    def _learn(self, rows: Tally) -> None:
        check_choice("covariance", self.covariance, ["diagonal", "full"])
        posterior, history = np.zeros_like(rows.labelled), []
        for _ in range(self.max_iter + 1):
            self._maximise(rows.points, rows.labelled + rows.unlabelled * posterior)
            joint = self._log_joint(rows.points)
            either = np.logaddexp(*joint)
            history.append(np.sum(rows.labelled * joint) + rows.unlabelled @ either)
            earlier, posterior = posterior, np.exp(np.maximum(joint - either, -200))
            moved = np.abs(posterior - earlier)[:, rows.unlabelled > 0].max(initial=0)
            self.converged_ = bool(len(history) > 1 and moved < self.tol)
            if self.converged_:
                break
        self.log_likelihoods_, self.n_iter_ = np.array(history), len(history) - 1

    def _maximise(self, points: np.ndarray, weights: np.ndarray) -> None:
        totals = weights.sum(axis=1)
        self.priors_, weights = totals / totals.sum(), weights / totals[:, None]
        self.means_ = weights @ points
        centred = points - self.means_[:, None]
        if self.covariance == "diagonal":
            self.covariances_ = (weights[:, None] @ centred**2)[:, 0] + self.ridge
            return
        scatter = (centred * weights[:, :, None]).mT @ centred
        self.covariances_ = scatter + self.ridge * np.eye(points.shape[1])

    def _log_joint(self, points: np.ndarray) -> np.ndarray:
        """Return log(prior × density), a row for each class."""
        joint = []
        for mean, covariance in zip(self.means_, self.covariances_, strict=True):
            if covariance.ndim == 1:
                deviations = np.sqrt(covariance)
                white = (points - mean) / deviations
            else:
                try:
                    root = np.linalg.cholesky(covariance)
                except np.linalg.LinAlgError:
                    raise DataError(
                        "A class's covariance is singular. Scale the metrics or raise the ridge."
                    ) from None
                deviations = root.diagonal()
                white = (points - mean) @ solve_triangular(root, np.eye(len(root)), lower=True).T
            volume = np.log(np.sqrt(2 * np.pi) * deviations).sum()
            joint.append(-np.einsum("ij,ij->i", white, white) / 2 - volume)
        return np.array(joint) + np.log(self.priors_)[:, None]

    def _score(self, points: np.ndarray) -> np.ndarray:
        first, second = self._log_joint(points)
        return second - first
