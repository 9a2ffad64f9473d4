# The shipped PRO-DST, sized for about an hour on one core.
extends: pro-dst
network:
  width: 192
  heads: 6
  feed_forward_width: 384
  dropout: 0.1
training:
  epochs: 5
  batch_size: 32
  learning_rate: 2e-3
  validations: 1
