"""Files and trees on disk and in memory."""
