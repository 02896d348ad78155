"""Versioned model folders: save, verify, promote, roll back, prune. Knows nothing of bugs."""

from model_store.store import ModelStore
from model_store.version import Damaged, StoreError, Version

__all__ = ["Damaged", "ModelStore", "StoreError", "Version"]
