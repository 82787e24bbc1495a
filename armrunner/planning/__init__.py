"""From settings to a plan. What cannot work is refused here, before anything is spent."""
