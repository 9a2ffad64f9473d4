network:
  pretrained: null
  encoder_width: 12
  encoder_layers: 1
  encoder_heads: 2
  width: 16
  heads: 2
  feed_forward_width: 16
  generator_layers: 1
  dropout: 0
training:
  batch_size: 16
  learning_rate: 1.0e-2
  precision: fp32
  validations: 1
  loss_weights: {reply: 0.5, plan: 1}
  augmentation: {substitution: 0, improvised: 0, typos: 0, blanking: 0}
