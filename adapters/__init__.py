"""Talks to trackers and reads their exports. Imports no other package of the project."""
