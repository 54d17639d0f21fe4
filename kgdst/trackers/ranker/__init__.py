"""The best tracker: it scores each candidate (slot, value) with weights that all values share.

inventory                             the ontology's pairs, numbered
hearing, paths, quantities, phrases   which values a turn may name, and by what path
wording, guesses, features            what is known about each candidate
network, memory                       from features to scores, and from scores to the next state
examples, swaps, drills               what it learns from
training, learner, calibration        how it learns
tracker                               one dialog, a turn at a time
"""

from kgdst.trackers.ranker.tracker import Ranker, restore
from kgdst.trackers.ranker.training import train

__all__ = ["Ranker", "restore", "train"]
