"""The history, added up for `report` and the pages."""
