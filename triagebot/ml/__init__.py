"""What the tasks share: the split in time, the ranker and calibration."""
