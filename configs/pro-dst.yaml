# PRO-DST. docs/papers.md lists what its poster leaves open, and the keys behind its ablation.
data:
  replies: matched
inputs:
  history: null
  history_tokens: 400
  previous_state: none
  offered_names: false
  last_domain: false
network:
  encoder: recurrent
  pretrained: null
  width: 256
  dropout: 0.2
  slot_blocks: [context]
  domain_blocks: [context]
  joint_blocks: [context]
  fusion: sum
  gate: progressive
  previous_gate: smoothed
  detached_heads: [requests, user_acts]
  link_features: false
  understanding: false
  policy: false
  generator_layers: 0
training:
  epochs: 20
  batch_size: 64
  learning_rate: 1.5e-3
  loss_weights: {requests: 0.1, user_acts: 0.1}
  augmentation: {substitution: 0, improvised: 0, written: 0, link_noise: 0, typos: 0, blanking: 0.05}
  validations: 10
decoding:
  max_value_tokens: 10
