# PRO-DST's ablation, row 2.
extends: pro-dst
network:
  previous_gate: none
