# The bundled model's first stage. docs/model-card.md has all the commands.
extends: default
data:
  tracker_extra: [runs/synthetic.zip]
network:
  link_features: false
  understanding: false
training:
  batch_size: 96
  max_steps: 3170
  validations: 2
