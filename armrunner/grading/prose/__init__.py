"""What a judge is asked about a statement in prose, and how its reply is read."""
