# The bundled model's third stage, which adds the link features and the understanding heads.
extends: default
data:
  tracker_extra: [runs/synthetic.zip]
training:
  init_from: runs/second
  seed: 2
  batch_size: 32
  learning_rate: 7e-4
  encoder_learning_rate: 2e-4
  warmup: 0.03
  max_steps: 4550
  validations: 1
  augmentation: {substitution: 0.3, improvised: 0.08, written: 0.9}
