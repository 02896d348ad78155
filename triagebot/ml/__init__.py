"""What the three questions share: the split in time, the ranker and calibration."""
