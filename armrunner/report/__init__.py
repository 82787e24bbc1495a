"""Reports, with one module for each format, and the sentences that they share."""
