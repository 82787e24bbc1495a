"""The steps of action.yml, each with a `main`."""
