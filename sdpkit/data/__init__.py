"""Metric tables: the public catalogue, files on disk and synthetic projects."""

from sdpkit.data._catalogue import catalogue, fetch
from sdpkit.data._cleaning import clean
from sdpkit.data._dataset import Dataset, Source, load, load_like
from sdpkit.data._describe import describe, explain, nearly_separating
from sdpkit.data._experiment import Pair, load_all, load_each, load_pairs, refuse, releases
from sdpkit.data._labels import UNLABELLED, defective_class
from sdpkit.data._leaks import check_labels, rank_auc
from sdpkit.data._size import find_size, size_columns
from sdpkit.data._sources import expand
from sdpkit.data._synthetic import DEMO_DATASETS, DEMO_PAIRS, make_releases

__all__ = [
    "DEMO_DATASETS",
    "DEMO_PAIRS",
    "UNLABELLED",
    "Dataset",
    "Pair",
    "Source",
    "catalogue",
    "check_labels",
    "clean",
    "defective_class",
    "describe",
    "expand",
    "explain",
    "fetch",
    "find_size",
    "load",
    "load_all",
    "load_each",
    "load_like",
    "load_pairs",
    "make_releases",
    "nearly_separating",
    "rank_auc",
    "refuse",
    "releases",
    "size_columns",
]
