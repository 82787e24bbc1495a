"""Running a plan's trials within its budget, on this machine or on a cluster."""
