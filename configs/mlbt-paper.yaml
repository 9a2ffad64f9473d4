# MLBT as its sections 3 and 4.2 and appendix A.1 describe it, in the end-to-end setting.
# docs/papers.md lists the keys behind each row of its Table 3.
data:
  replies: matched
  min_word_count: 2
inputs:
  history: 2
  history_tokens: 1000
  previous_state: paper
  offered_names: false
  last_domain: false
network:
  encoder: embedding
  pretrained: null
  width: 256
  heads: 8
  feed_forward_width: 1024
  feed_forward_per_block: false
  dropout: 0.3
  inner_dropout: 0.3
  slot_layers: 4
  slot_blocks: [self, history, state, user]
  domain_layers: 4
  domain_blocks: [self, history, user]
  joint_layers: 1
  joint_blocks: [self]
  pair_embeddings: false
  gate: none
  copy_values: false
  detached_heads: [user_acts]
  link_features: false
  understanding: false
  policy: false
  generator_layers: 4
  generator_blocks: [self, history, user, slots, database]
training:
  initialisation: xavier
  epochs: 30
  batch_size: 32
  # The schedule of Vaswani et al. with 12,000 of 52,680 steps of warm-up peaks at this rate.
  schedule: inverse_sqrt
  learning_rate: 5.7e-4
  warmup: 0.228
  weight_decay: 0
  label_smoothing: 0.1
  loss_weights: {values: 1, requests: 1, user_acts: 0.1, reply: 1}
  augmentation: {substitution: 0, improvised: 0, written: 0, link_noise: 0, typos: 0, blanking: 0}
  select_by: joint_accuracy
  validations: 30
decoding:
  beam_size: 5
  length_penalty: 1.0
  max_value_tokens: 10
  max_reply_words: 20
