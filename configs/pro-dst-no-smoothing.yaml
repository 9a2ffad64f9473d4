# PRO-DST's ablation, row 3.
extends: pro-dst
network:
  previous_gate: raw
