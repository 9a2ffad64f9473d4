"""The five ConvLab classes."""
