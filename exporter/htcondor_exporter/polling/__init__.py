"""Putting questions to the sources: in child processes, with deadlines, poll after poll."""
