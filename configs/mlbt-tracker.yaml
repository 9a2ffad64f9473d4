# MLBT's tracker alone (its Table 2).
extends: mlbt-paper
network:
  generator_layers: 0
