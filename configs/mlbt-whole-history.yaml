# MLBT's Table 3, row 6.
extends: mlbt-paper
inputs:
  history: null
