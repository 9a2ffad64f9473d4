# PRO-DST's ablation, row 5.
extends: pro-dst
network:
  learn_slot_embeddings: false
