"""State, task and text metrics, and their reports. No torch."""
