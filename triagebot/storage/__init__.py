"""The two SQLite stores: the history, which can be rebuilt, and the ledger, which cannot."""
