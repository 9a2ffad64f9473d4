# MLBT's Table 3, row 4.
extends: mlbt-paper
network:
  slot_layers: 2
  domain_layers: 2
