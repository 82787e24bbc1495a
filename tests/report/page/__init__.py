"""A package, so that one browser serves these tests and no others."""
