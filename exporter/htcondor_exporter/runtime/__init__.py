"""The processes: workers that ask, an engine that polls and renders, and the supervisor that serves its snapshots."""
