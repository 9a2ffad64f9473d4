"""From a unified dataset to the arrays that the network trains on."""
