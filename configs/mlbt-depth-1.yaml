# MLBT's Table 3, row 5.
extends: mlbt-paper
network:
  slot_layers: 1
  domain_layers: 1
