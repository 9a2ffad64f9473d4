# The bundled model. docs/model-card.md has the command that makes runs/synthetic.zip.
extends: default
data:
  tracker_extra: [runs/synthetic.zip]
