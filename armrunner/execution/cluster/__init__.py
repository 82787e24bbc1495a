"""`--ray`: running blocks on a Ray cluster. Imported only by a run that has one."""
