"""Metric tables: the public catalogue, files on disk and synthetic projects."""

from sdpkit.data._catalogue import catalogue, fetch
from sdpkit.data._dataset import Dataset, load
from sdpkit.data._describe import describe
from sdpkit.data._experiment import load_all
from sdpkit.data._pairs import Pair, load_pairs
from sdpkit.data._size import find_size
from sdpkit.data._synthetic import DEMO_DATASETS, DEMO_PAIRS, make_releases

__all__ = [
    "DEMO_DATASETS",
    "DEMO_PAIRS",
    "Dataset",
    "Pair",
    "catalogue",
    "describe",
    "fetch",
    "find_size",
    "load",
    "load_all",
    "load_pairs",
    "make_releases",
]
