"""The history on the pages: /history, the last day on the overview, and a machine's week."""
