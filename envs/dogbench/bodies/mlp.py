"""The forward pass of a multilayer perceptron with SiLU activations, in NumPy."""

import numpy as np

from dogbench.arrays import Floats
from dogbench.mirror import Mirror

Layers = list[tuple[Floats, Floats]]
"""Each layer's weights, as (inputs, outputs), and its bias."""
OBSERVATION_CLIP = 10.0
"""The bound to which normalised inputs are clipped, in standard deviations."""
ACTOR_SHARE = 0.5**0.5
"""The weight of each pass of a symmetric actor. With it, an untrained one's variance is kept."""
CRITIC_SHARE = 0.5
"""The weight of each pass of a symmetric critic, whose value is the mean of the two."""


def normalised(values: Floats, mean: Floats, std: Floats) -> Floats:
    return ((values - mean) / std).clip(-OBSERVATION_CLIP, OBSERVATION_CLIP).astype(np.float32)


def run_layers(layers: Layers, values: Floats) -> Floats:
    for weight, bias in layers[:-1]:
        half = (values @ weight + bias) / 2
        values = half + half * np.tanh(half)  # SiLU, in a form that cannot overflow
    weight, bias = layers[-1]
    return values @ weight + bias


def symmetric_layers(layers: Layers, inputs: Mirror, outputs: Mirror, share: float) -> Layers:
    """Return `share` × (f(x) + M f(M x)) as one MLP, whose hidden layers are twice those of f."""
    (first, first_bias), *hidden, (last, last_bias) = layers
    widened = [(np.hstack([first, inputs(first.T).T]), np.tile(first_bias, 2))]
    for weight, bias in hidden:
        zeros = np.zeros_like(weight)
        widened.append((np.block([[weight, zeros], [zeros, weight]]), np.tile(bias, 2)))
    folding = share * np.vstack([last, outputs(last)]), share * (last_bias + outputs(last_bias))
    return [*widened, folding]
