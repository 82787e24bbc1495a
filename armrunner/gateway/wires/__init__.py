"""One module for each provider protocol. Each is a `Wire`, and needs no registering."""
