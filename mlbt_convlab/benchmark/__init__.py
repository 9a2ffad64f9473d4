"""Metrics, corpus evaluation, simulation and their reports."""
