"""Interpolation along plumes, which are long in the wind's direction and narrow across it.

The direction is found from the measurements, as the one in which they differ least, since most
flights measure no wind. The sums over pairs of places are convolutions, done by FFT.
"""

import numpy as np
from numpy.fft import irfft2, rfft2

from plumegrid.arrays import Floats
from plumegrid.model.neighbourhood.raster import Raster

_DIRECTIONS = 32
SHAPES = ((2.8, 0.55), (6.0, 0.9))
"""The standard deviations, along and across, of each interpolating Gaussian, in pixels."""
_NEAREST_PAIR, _FARTHEST_PAIR = 3.5, 10
"""In pixels. Closer pairs on a survey line are alike through the sensor's lag alone."""
_PAIR_ACROSS = 0.8
_DAMPING = 0.1


class Streaks:
    def __init__(self, raster: Raster) -> None:
        self._raster = raster
        # The margin keeps opposite edges, which an FFT joins, out of each other's reach.
        self._side = side = -(-(raster.side + _FARTHEST_PAIR) // 16) * 16
        steps = np.fft.fftfreq(side, 1 / side)
        turns = np.exp(-1j * np.pi * np.arange(_DIRECTIONS) / _DIRECTIONS)
        lag = turns[:, None, None] * (steps + 1j * steps[:, None])
        self._kernels = np.stack([_spectra(_gaussian(lag, *shape)) for shape in SHAPES], axis=1)
        apart = np.abs(lag)
        pairs = _gaussian(lag, np.inf, _PAIR_ACROSS)
        pairs *= (apart >= _NEAREST_PAIR) & (apart <= _FARTHEST_PAIR)
        self._pairs, self._distances = _spectra(pairs), _spectra(pairs * np.sqrt(apart))
        for spectra in (self._pairs, self._distances):
            spectra[..., 1:-1] *= 2  # A real FFT leaves out each of these columns' twin.

    def pulls(self, values: Floats, weight: Floats) -> Floats:
        """By shape, what measurements along the streaks say of each place, less its value.

        One more follows them, which is the larger the fewer measurements the first shape found.
        Arrays are (..., channels, places). `weight` is 1 where measured, and otherwise 0.
        """
        result = np.zeros((*values.shape[:-1], len(SHAPES) + 1, values.shape[-1]), np.float32)
        count = weight.sum(axis=-1)
        partly = (count > 0) & (count < values.shape[-1])
        for index in np.ndindex(*values.shape[:-2]):
            if (rows := partly[index]).any():
                result[index][rows] = self._pulls(values[index][rows], weight[index][rows])
        return np.moveaxis(result, -2, 0)

    def _pulls(self, values: Floats, weight: Floats) -> Floats:
        weighed, inside = weight * values, slice(self._raster.side)
        layers = np.concatenate([weight, weighed, weighed[:1] * values[:1]])
        spectra = rfft2(self._raster.images(layers), (self._side, self._side))
        kernels = self._kernels[self._direction(*spectra[:: len(values)])]
        sums = irfft2(spectra[:-1, None] * kernels)[..., inside, inside]
        support, total = np.split(self._raster.at_places(sums), 2)
        pulls = (total - support * values[:, None]) / (support + _DAMPING)
        return np.concatenate([pulls, 0.25 / (1 + support[:, :1])], axis=1)

    def _direction(self, weight: np.ndarray, values: np.ndarray, squares: np.ndarray) -> int:
        """That of the flattest variogram of the first channel, from these spectra."""
        differences = (squares * weight.conj() - values * values.conj()).real
        spread = np.tensordot(self._pairs, differences) / self._side**2
        pairs = np.tensordot(self._distances, np.abs(weight) ** 2) / self._side**2
        # A direction with hardly a pair counts as an ordinary one.
        usual, doubt = spread.sum() / max(pairs.sum(), 1), 0.05 * pairs.mean() + 1
        return int(np.argmin((spread + doubt * usual) / (pairs + doubt)))


def _gaussian(lag: np.ndarray, along: float, across: float) -> Floats:
    return np.asarray(np.exp(-0.5 * ((lag.real / along) ** 2 + (lag.imag / across) ** 2)))


def _spectra(kernels: Floats) -> Floats:
    """They are real, as each kernel is the same when turned half round."""
    return rfft2(kernels).real.astype(np.float32)
