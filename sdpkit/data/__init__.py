"""Metric tables: the public catalogue, files on disk and synthetic projects."""

from sdpkit.data.catalogue import catalogue, fetch
from sdpkit.data.dataset import Dataset, load
from sdpkit.data.pairs import Pair, load_pairs
from sdpkit.data.synthetic import DEMO_PAIRS, make_releases

__all__ = [
    "DEMO_PAIRS",
    "Dataset",
    "Pair",
    "catalogue",
    "fetch",
    "load",
    "load_pairs",
    "make_releases",
]
