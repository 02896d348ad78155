"""What the person who runs triage reads and corrects."""
