# MLBT's Table 3, row 7.
extends: mlbt-no-state
inputs:
  history: null
