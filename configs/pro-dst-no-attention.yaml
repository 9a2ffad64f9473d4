# PRO-DST's ablation, row 4.
extends: pro-dst
network:
  slot_layers: 0
  domain_layers: 0
