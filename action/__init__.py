"""The GitHub Action. Each step of action.yml is a module in `steps`."""
