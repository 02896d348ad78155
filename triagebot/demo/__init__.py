"""A synthetic tracker, and the whole job shown on it."""
