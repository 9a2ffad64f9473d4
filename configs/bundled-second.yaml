# The bundled model's second stage, on states that the first stage and PRO-DST have corrected.
extends: default
data:
  tracker_extra: [runs/synthetic.zip]
  teachers: [runs/first-train.json.gz, runs/pro-dst-train.json.gz]
network:
  link_features: false
  understanding: false
training:
  init_from: runs/first
  seed: 1
  max_steps: 2245
  learning_rate: 5e-4
  encoder_learning_rate: 1e-4
  warmup: 0.03
  validations: 1
