# MLBT's Table 3, row 3.
extends: mlbt-paper
network:
  slot_layers: 3
  domain_layers: 3
