# The shipped MLBT: the paper's network, with a schedule and a dropout that suit two hours on one core.
extends: mlbt-paper
network:
  dropout: 0.1
  inner_dropout: 0
training:
  max_minutes: 120
  schedule: linear
  learning_rate: 7e-4
  warmup: 0.06
  loss_weights: {reply: 0.3}
  validations: 1
decoding:
  # Chosen on validation. With the paper's 1.0, the replies are longer than the corpus's.
  length_penalty: 0.6
