"""Turns reports into terms and vectors, once each, and finds the similar ones."""
