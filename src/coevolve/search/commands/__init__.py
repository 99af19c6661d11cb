"""What `run`, `evaluate` and `export` do, from the command line and from Python."""
