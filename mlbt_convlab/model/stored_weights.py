"""Weights as a bundle stores them: each large matrix in eight bits, with one scale a row. It does not import torch."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load

from mlbt_convlab.errors import MLBTError
from mlbt_convlab.files import read_bytes

SCALE = ".scale"
"""Ends the name of a matrix's scales."""
PRODUCT_MATRIX, PRODUCT_SCALE = ".product", ".product_scale"
"""End the names of a matrix and of its scales, in the form that a graph's 8-bit product takes."""

Stored = Mapping[str, NDArray[Any]]


def read_stored(path: Path) -> Stored:
    """The arrays in the safetensors file `path`."""
    try:
        return load(read_bytes(path))
    except (SafetensorError, KeyError, TypeError) as error:
        raise MLBTError(f"{path} is damaged: {error}") from error


def weight(stored: Stored, name: str) -> NDArray[Any]:
    """The weight of that `name`, in floats. A name with one of the product's endings gives that form."""
    if name.endswith(PRODUCT_MATRIX):
        return np.ascontiguousarray(stored[name.removesuffix(PRODUCT_MATRIX)].T)
    if name.endswith(PRODUCT_SCALE):
        return stored[name.removesuffix(PRODUCT_SCALE) + SCALE].ravel()
    return stored[name] * stored[name + SCALE] if name + SCALE in stored else stored[name]


def misfit(path: Path) -> MLBTError:
    """What to tell a user whose weights in `path` are those of another network."""
    return MLBTError(f"{path} does not fit the model that its folder describes")
