"""Quinlan's C4.5 tree, and Frank and Witten's (1998) rule list from partial C4.5 trees."""

import numpy as np

from sdpkit._numerics import c45
from sdpkit.models._base import Classifier


class _Nodes(Classifier):
    nodes_: np.ndarray

    def _support(self, X: np.ndarray) -> np.ndarray:
        return self.nodes_["counts"][c45.leaves(self.nodes_, X)]


class C45(_Nodes):
    """A C4.5 tree with the settings of Weka's J48. Scores are the class shares of a leaf.

    Each metric offers its cut of highest information gain, less a charge for the number of cuts
    tried. Of the offers with at least the mean gain, the highest gain ratio wins. The grown tree
    is pruned bottom-up at a confidence of 0.25, where a node may give way to its larger child.

    Attributes
    ----------
    nodes_ : structured array
        A row goes from node 0 to `left` if its `metric` is at most `threshold`, else to `right`,
        until `metric` is -1. `counts` are the clean and defective training rows there.
    """

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        self.nodes_ = c45.tree(X, y)


class PART(_Nodes):
    """A list of rules with Weka's settings. Scores are the class shares of the first that fires.

    Each rule is the path to the largest leaf of a partial, pruned C4.5 tree, grown on the rows
    that earlier rules leave.

    Attributes
    ----------
    nodes_ : structured array
        As for `C45`, with a node for each condition. A row that fails one goes to the next rule.
    """

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        self.nodes_ = c45.rules(X, y)
