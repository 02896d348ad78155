"""MSDBT: an optional base model for the fixer ranker, switched on by `fixers.msdbt`.

Wan, Yu and Xu, "A deep bug triage model based on multi-head self-attention".
"""

from triagebot.tasks.fixers.msdbt.model import MsdbtModel

__all__ = ["MsdbtModel"]
