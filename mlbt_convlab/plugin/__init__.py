"""The ConvLab classes, simulation and set-up. The only importer of ConvLab."""
