"""One module for each command. It has `add_arguments` and `run`."""
