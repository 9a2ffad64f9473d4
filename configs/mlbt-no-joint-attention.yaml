# MLBT's Table 3, row 2.
extends: mlbt-paper
network:
  joint_layers: 0
