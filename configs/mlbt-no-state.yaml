# MLBT's Table 3, row 8.
extends: mlbt-paper
inputs:
  previous_state: none
network:
  slot_blocks: [self, history, user]
