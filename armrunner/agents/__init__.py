"""The Agent protocol, and an adapter for each CLI."""
