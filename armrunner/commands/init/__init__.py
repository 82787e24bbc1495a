"""`armrunner init`: from a repository to a configuration, a starter script and the next command."""
