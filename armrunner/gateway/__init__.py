"""The HTTP server that an agent takes for its provider, and the protocols that it speaks."""
