"""Files that ConvLab loads by path from its data folder, for installations that lack them."""
