"""What the readers of other tools' eval files have in common."""
