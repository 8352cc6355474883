"""The forward pass of a multilayer perceptron with SiLU activations, in NumPy."""

import numpy as np

from dogbench.arrays import Floats

Layers = list[tuple[Floats, Floats]]
"""Each layer's weights, as (inputs, outputs), and its bias."""
OBSERVATION_CLIP = 10.0
"""The bound to which normalised inputs are clipped, in standard deviations."""


def normalised(values: Floats, mean: Floats, std: Floats) -> Floats:
    return ((values - mean) / std).clip(-OBSERVATION_CLIP, OBSERVATION_CLIP).astype(np.float32)


def run_layers(layers: Layers, values: Floats) -> Floats:
    for weight, bias in layers[:-1]:
        half = (values @ weight + bias) / 2
        values = half + half * np.tanh(half)  # SiLU, in a form that cannot overflow
    weight, bias = layers[-1]
    return values @ weight + bias
