"""Flags duplicates, predicts severity and recommends fixers for new bug reports."""
