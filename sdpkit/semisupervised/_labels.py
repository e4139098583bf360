"""scikit-learn's convention that the label -1 marks an unlabelled row."""

import numpy as np
from numpy.typing import ArrayLike

from sdpkit._base import encode
from sdpkit.errors import DataError

UNLABELLED = -1


def is_labelled(y: ArrayLike) -> np.ndarray:
    """Say which rows have a label. Among strings, numpy turns -1 into "-1", so that counts too.

    >>> is_labelled([0, -1, 1]).tolist(), is_labelled(["clean", -1]).tolist()
    ([True, False, True], [True, False])
    """
    labels = np.asarray(y)
    return (labels != UNLABELLED) & (labels != str(UNLABELLED))


def encode_partial(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the two classes in sorted order, and `y` as 0, 1 or `UNLABELLED`.

    Labels of -1 and 1 alone are refused. They could be two classes, or one class and unlabelled
    rows, and the wrong guess would give a model with no sign that it is wrong.
    """
    labelled = is_labelled(y)
    known = np.array(y[labelled].tolist())  # without the -1, an object array has one type
    if not labelled.all() and len(found := np.unique(known)) < 2:
        raise DataError(
            f"Cannot learn from {f'one class ({found[0]})' if len(found) else 'no labels'}: "
            f"{np.sum(~labelled)} of the {len(y)} rows are marked -1, which means unlabelled. "
            "Label a row of each class or, if -1 is one of your classes, recode it as 0."
        )
    codes = np.full(len(y), UNLABELLED)
    classes, codes[labelled] = encode(known)
    return classes, codes
