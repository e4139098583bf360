"""Metric tables: the public catalogue, files on disk and synthetic projects."""

from sdpkit.data._catalogue import catalogue, fetch
from sdpkit.data._columns import find_size, size_columns
from sdpkit.data._dataset import Dataset, Source, clean, load, load_like
from sdpkit.data._experiment import Pair, load_all, load_pairs, releases
from sdpkit.data._inspect import check_labels, describe, explain, nearly_separating, rank_auc
from sdpkit.data._labels import UNLABELLED, defective_class
from sdpkit.data._sources import expand
from sdpkit.data._synthetic import DEMO_DATASETS, DEMO_PAIRS, make_releases
