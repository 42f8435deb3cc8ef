"""What the exporter remembers, and the pure step from answers to the state of the pool."""
