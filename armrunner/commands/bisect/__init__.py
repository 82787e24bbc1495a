"""Finding the commit that broke a task, with an ordinary run for each step."""
