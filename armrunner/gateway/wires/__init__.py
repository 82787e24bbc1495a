"""One module a provider protocol. Each is a `Wire`, and needs no registering."""
