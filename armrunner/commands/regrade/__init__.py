"""`armrunner regrade`: grading a run's saved trials again."""
