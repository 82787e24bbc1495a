"""An agent's key or login: finding it as the bare CLI would, and lending it to a trial."""
