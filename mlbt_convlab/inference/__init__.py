"""Bundles, and the engine that chat, corpus scoring and the plugin all run."""
