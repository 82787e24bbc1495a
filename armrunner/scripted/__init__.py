"""Scripts and replays, which stand in for a model's decisions behind the gateway."""
