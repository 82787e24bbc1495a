"""A module for each CLI, named as `--agent` names it. Each has an `AGENT`, and needs no registering."""
