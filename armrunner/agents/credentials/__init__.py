"""What an agent shows its provider: finding it as the bare CLI would, and lending it to a trial."""
