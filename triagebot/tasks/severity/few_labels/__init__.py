"""The ELM paper's optional methods for a tracker with few rated reports.

`severity.self_training` switches on `self_training.py`, and `severity.donor` `transfer.py`.
"""
