"""What was known about the tracker at any moment. Models see it through nothing else."""
