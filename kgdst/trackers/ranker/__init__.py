"""The best tracker: it scores each candidate (slot, value) with weights that all values share.

hearing, paths, quantities, phrases   which values a turn may name, and by what path
features                              what is known about each candidate
network, memory                       from features to scores, and from scores to the next state
examples, swaps, training, calibration   learning
tracker                               one dialog, a turn at a time
"""

from kgdst.trackers.ranker.tracker import Ranker, restore
from kgdst.trackers.ranker.training import train

__all__ = ["Ranker", "restore", "train"]
