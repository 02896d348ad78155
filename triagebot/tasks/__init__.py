"""What the bot predicts. Each task is one folder, and one line in `registry.py`."""
