"""Dialogue state tracking: from a user's turn to the next state."""
