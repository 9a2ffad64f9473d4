"""The network's parts, shared by every configuration."""
