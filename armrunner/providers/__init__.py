"""Models and their providers: names, keys and prices."""
