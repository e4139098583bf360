"""scikit-learn's linear SVM, with Weka's default settings."""

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from sdpkit._settings.checks import check_number
from sdpkit.models._base import Classifier


class LinearSVM(Classifier):
    """A linear SVM on metrics scaled to their training ranges. Scores are 0 or 1, as in Weka.

    Attributes
    ----------
    estimator_ : the fitted pipeline, whose `decision_function` gives a ranking
    """

    def __init__(self, *, C: float = 1.0) -> None:
        self.C = C

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        check_number("C", self.C, zero=False)
        self.estimator_ = make_pipeline(MinMaxScaler(), SVC(kernel="linear", C=self.C)).fit(X, y)

    def _support(self, X: np.ndarray) -> np.ndarray:
        # The SVC's own `predict` would visit every support vector for every row.
        scaler, svm = self.estimator_
        side = np.vecdot(np.asarray(scaler.transform(X)), svm.coef_[0]) + svm.intercept_
        return np.column_stack([side < 0, side >= 0]).astype(float)
