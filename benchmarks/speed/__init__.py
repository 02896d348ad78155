"""Times every command, and the daemon's answer to a new report, at three sizes."""
