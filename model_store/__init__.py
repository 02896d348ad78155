"""Versioned model folders: save, verify, promote, roll back, prune. Knows nothing of bugs."""

from model_store.store import ModelStore, StoreError, Version

__all__ = ["ModelStore", "StoreError", "Version"]
