"""Metric tables: the public catalogue, files on disk and synthetic projects."""

from sdpkit.data.catalogue import catalogue, fetch
from sdpkit.data.dataset import Dataset, load
from sdpkit.data.describe import describe
from sdpkit.data.experiment import load_all
from sdpkit.data.pairs import Pair, load_pairs
from sdpkit.data.size import find_size
from sdpkit.data.synthetic import DEMO_DATASETS, DEMO_PAIRS, make_releases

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
