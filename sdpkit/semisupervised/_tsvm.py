"""The transductive support vector machine (Joachims, 1999)."""

import numpy as np

from sdpkit._numerics.hinge import fit_svm
from sdpkit._settings.checks import check_number
from sdpkit.semisupervised._base import Learner, Tally

STAGES = [1e-4, 1e-3, 1e-2, 1e-1, 1.0]  # the unlabelled rows' cost, as a share of C
MAX_REFITS = 5


class TransductiveSVM(Learner):
    """A linear SVM that guesses the labels marked -1 and learns from its guesses too.

    It fits the labelled rows, of which a share p is of the second class. It then guesses that class
    for the top share p of the unlabelled rows and refits, until the guesses stand or five times.
    This is done at five costs of a guess, from C / 10,000 to C, and the guesses of the second class
    weigh (1 - p) / p times more. With no unlabelled rows it is a plain SVM.

    All rows are used, at any size. SVMlight raises the cost in smaller steps and swaps two guesses
    at a time, so it can end in another local minimum.

    Parameters
    ----------
    C : float
        In units of one over the squared mean length of the rows, which is SVMlight's default.
    scale : "log", "standard", "minmax" or None
        "log" is log(1 + x) and then z-scores.

    Attributes
    ----------
    scores_, transduction_ : the score and the label of each fitted row
    coef_, intercept_ : ndarray of shape (1, n_features) and (1,), for the scaled metrics
    """

    def __init__(self, *, C: float = 1.0, scale: str | None = "log") -> None:
        self.C = C
        self.scale = scale

    def _learn(self, rows: Tally) -> None:
        check_number("C", self.C, zero=False)
        unit = np.average(np.linalg.norm(rows.points, axis=1), weights=rows.counts) or 1
        design = np.column_stack([rows.points / unit, np.ones(len(rows.points))])
        signed = np.vstack([-design, design])
        balance = np.array([[1], [(1 - rows.share) / rows.share]])
        known = self.C * rows.labelled
        w = fit_svm(signed, known.ravel(), np.zeros(design.shape[1]))
        for stage in STAGES if rows.unlabelled.any() else []:
            guesses = np.zeros_like(known)
            for _ in range(MAX_REFITS):
                earlier, guesses = guesses, _guess(design @ w, rows)
                if (guesses == earlier).all():
                    break
                w = fit_svm(signed, (known + stage * self.C * balance * guesses).ravel(), w)
        self.coef_, self.intercept_ = w[None, :-1] / unit, w[-1:]

    def _score(self, points: np.ndarray) -> np.ndarray:
        return points @ self.coef_[0] + self.intercept_


def _guess(scores: np.ndarray, rows: Tally) -> np.ndarray:
    """Return how many unlabelled rows at each point are guessed to be of each class."""
    order = np.argsort(-scores)
    above = np.empty(len(order))
    above[order] = rows.unlabelled[order].cumsum() - rows.unlabelled[order]
    second = np.clip(round(rows.share * rows.unlabelled.sum()) - above, 0, rows.unlabelled)
    return np.array([rows.unlabelled - second, second])
