"""Keeps the bot running for years: the daemon, retraining, and knowing that it still works."""
