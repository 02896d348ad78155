"""Runs the bot through a simulated year of a corpus, with every mishap that it must survive."""
