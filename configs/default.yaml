# The default network. Every key not named here has the default given in docs/configuration.md.
training:
  epochs: 12
