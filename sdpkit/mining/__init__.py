"""Labelled tables of source files from a git repository."""

from sdpkit.mining._snapshots import Mined, mine
