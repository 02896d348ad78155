"""D_BBAS: further signals on a pair of reports, which the duplicate ranker can take.

Zeng, Xie and Cui, "Duplicate bug report detection combining D_BBAS method", 2022,
doi:10.19734/j.issn.1001-3695.2022.05.0241.
"""

from triagebot.tasks.duplicates.d_bbas.signals import SIGNAL_FEATURES, Signals

__all__ = ["SIGNAL_FEATURES", "Signals"]
