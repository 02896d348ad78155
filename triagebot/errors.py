"""The failures that users are meant to see."""

import sqlite3

from adapters.tracker import TrackerError
from model_store import StoreError


class UserError(Exception):
    """One line that names the cause and the remedy. It is printed without a traceback."""


class StorageError(sqlite3.DatabaseError):
    """A failure of the history or the ledger, with the file and the remedy."""


# Failures of the surroundings, not of the code: their message says all, and needs no traceback.
EXPECTED = (UserError, TrackerError, StoreError, OSError, sqlite3.Error)


def cause(error: Exception) -> str:
    """Describe the error for the ledger. An unforeseen message could quote a key or a report."""
    return str(error) if isinstance(error, EXPECTED) else f"{type(error).__name__}; see the log"
