"""Fills the history, from the tracker or from exports, and purges what has turned private."""
