"""What each subcommand does: one module or package for each."""
