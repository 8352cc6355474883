"""Two ears, each of which reports the energy of the sounds around it in a few frequency bands."""

from collections.abc import Callable

import numpy as np

from dogbench.arrays import Floats, Ints
from dogbench.sensors.sensor import Sensor
from dogbench.state import State

BANDS = np.geomspace(500, 8000, 6)
"""The middle frequency of each band, in Hz."""
NAMES = tuple(f"ear_{side}_{band}" for side in ("left", "right") for band in range(len(BANDS)))
NOISE_FLOOR = 10**-4.5
"""The energy in a band when nothing sounds. A source of power 1 has energy 1 at one metre."""
_BAND_OCTAVES = 0.4
"""The standard deviation of a band's response to a tone, in octaves."""
_EAR_ANGLE = np.radians(70)
"""The angle from straight ahead at which each ear hears best."""
_SHADOW_DB = 20 * BANDS / (BANDS + 2000)
"""How much quieter each band is on an ear's far side. Long waves bend round the head."""
_JITTER = np.random.default_rng(0).normal(0, 0.1, (len(NAMES), 2**14))
"""The noise on each reading, of 1 dB. An episode takes a stretch of it, from a place of its own."""


def tone(pitch: float) -> Floats:
    """Return the share of a pure tone's power that falls into each band."""
    response: Floats = np.exp(-0.5 * np.square(np.log2(BANDS / pitch) / _BAND_OCTAVES))
    response /= response.sum()
    return response


def hiss(slope: float) -> Floats:
    """Return each band's share of a noise that gains `slope` dB with each octave."""
    response: Floats = 10 ** (slope * np.log2(BANDS) / 10)
    response /= response.sum()
    return response


def ears(sounds: Callable[[], tuple[Floats, Floats, Ints]]) -> Sensor:
    """Return the sensor, which reads the base-10 logarithm of each band's energy at each ear.

    `sounds` gives the sources' x and y, (2, sources, dogs); their power in each band, (bands,
    sources, dogs); and for each dog a count that starts at random and grows by 1 with each step.
    """

    def read(state: State) -> Floats:
        places, powers, clock = sounds()
        ahead, left = state.ahead_and_left(*(places - state.position[:2, None]))
        distance = np.hypot(ahead, left) + 1e-9
        arriving = powers / np.square(np.maximum(distance, 1))
        sideways = np.sin(_EAR_ANGLE) * np.array([left, -left])
        in_shadow = (1 - (np.cos(_EAR_ANGLE) * ahead + sideways) / distance) / 2
        passed = 10 ** (-_SHADOW_DB[:, None, None] / 10 * in_shadow[:, None])
        energies = (arriving * passed).sum(axis=2).reshape(len(NAMES), -1) + NOISE_FLOOR
        heard: Floats = np.log10(energies) + _JITTER[:, clock % _JITTER.shape[1]]
        return heard

    return Sensor(NAMES, read, mirrored=NAMES[len(BANDS) :] + NAMES[: len(BANDS)])
