"""The simulated user's NLU: its network, data, training and inference."""
