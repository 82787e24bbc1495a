"""The HTTP server that an agent takes for its provider. Behind it is a script, the provider or a shared response."""
