"""The two long-lived processes: one polls and renders, the other serves what it is sent."""
