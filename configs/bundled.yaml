# The bundled model's last stage, on states that the second and third stages have corrected.
# docs/model-card.md has the commands of every stage.
extends: default
data:
  tracker_extra: [runs/synthetic.zip]
  teachers: [runs/second-train.json.gz, runs/averaged-train.json.gz]
training:
  init_from: runs/averaged
  seed: 3
  batch_size: 32
  learning_rate: 5e-4
  encoder_learning_rate: 1.6e-4
  warmup: 0.02
  max_steps: 4484
  validations: 1
  augmentation: {substitution: 0.3, improvised: 0.06, written: 0.8}
