"""Gaussian-process algebra, in time linear in the points.

The covariance is a few site-wide features plus local kernels and noise. The local part is taken to
be independent between tiles, and Woodbury's identity joins the tiles through the features.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack
from scipy.spatial.distance import cdist

from plumegrid.arrays import Floats, Ints

Profile = Callable[[Floats], tuple[Floats, Floats]]
"""From squared distance, which it overwrites, to correlation and its derivative by that."""


@dataclass(frozen=True)
class Kernel:
    scale: Floats
    """Each point's standard deviation."""
    place: Floats
    """Each point's coordinates, in correlation lengths."""
    profile: Profile

    def correlation(self, rows: Ints, place: Floats) -> tuple[Floats, Floats]:
        return self.profile(cdist(self.place[rows], place, "sqeuclidean"))


@dataclass(frozen=True)
class Process:
    value: Floats
    kernels: tuple[Kernel, ...]
    noise: Floats
    """Each point's variance."""
    noise_link: Floats
    """The covariance of each point's noise with that of the point before."""
    features: Floats
    feature_sd: Floats
    log_jacobian: float
    """Of the change from the data to `value`."""


@dataclass(frozen=True)
class Slope:
    """The log likelihood's gradient, and its average information (Gilmour et al. 1995)."""

    gradient: Floats
    information: Floats


class Tile:
    """The local covariance of some points, whose numbers rise."""

    def __init__(self, process: Process, rows: Ints) -> None:
        self.rows = rows
        self.shapes = [each.correlation(rows, each.place[rows]) for each in process.kernels]
        self.linked = np.flatnonzero(np.diff(rows) == 1)
        covariance = np.diag(process.noise[rows])
        covariance[self.linked, self.linked + 1] = process.noise_link[rows[self.linked + 1]]
        term = np.empty_like(covariance)
        for kernel, (correlation, _) in zip(process.kernels, self.shapes, strict=True):
            scale = kernel.scale[rows]
            np.multiply(correlation, scale, out=term)
            term *= scale[:, None]
            covariance += term
        lower, failed = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("A covariance is not positive definite.")
        self.whitener = lapack.dtrtri(lower, lower=True, overwrite_c=True)[0]
        self.value = self.whitener @ process.value[rows]
        self.features = self.whitener @ process.features[rows]


@dataclass(frozen=True)
class Conditional:
    """Quantities given the data: mean + loading @ (the features' weights' error) + their own."""

    mean: Floats
    loading: Floats
    explained: Floats
    """The part of their local prior variance that the data removes."""


class Posterior:
    def __init__(self, process: Process, tiles: Sequence[Ints]) -> None:
        self.process = process
        self.tiles = [Tile(process, rows) for rows in tiles]
        features = np.concatenate([tile.features for tile in self.tiles])
        value = np.concatenate([tile.value for tile in self.tiles])
        precision = features.T @ features + np.diag(process.feature_sd**-2)
        self.weight_covariance = np.linalg.inv(precision)
        self.weight = self.weight_covariance @ (features.T @ value)
        self.log_likelihood = float(
            process.log_jacobian
            - np.log(process.feature_sd).sum()
            - np.linalg.slogdet(precision)[1] / 2
            + sum(np.log(tile.whitener.diagonal()).sum() for tile in self.tiles)
            - value @ (value - features @ self.weight) / 2
        )

    def given(self, tile: Tile, covariance: Floats, features: Floats) -> Conditional:
        """`covariance` has a row for each of the tile's points and a column for each quantity."""
        taken = covariance.T @ (tile.whitener.T @ np.column_stack([tile.value, tile.features]))
        loading = features - taken[:, 1:]
        # Only the variance needs the costly product, and for that single precision is enough.
        whitener, columns = tile.whitener.astype("f"), covariance.T.astype("f")
        whitened = blas.strmm(1.0, whitener, columns, side=1, lower=1, trans_a=1, overwrite_b=True)
        explained = np.einsum("ij,ij->i", whitened, whitened).astype(float)
        return Conditional(taken[:, 0] + loading @ self.weight, loading, explained)

    def slope(self, nudged: Sequence[Process], nudge: float) -> Slope:
        """`nudged` is the process with each parameter in turn raised by `nudge`.

        Only what has one number a point is differenced. The matrices' derivatives are never formed.
        """
        process = self.process

        def rate(part: Callable[[Process], Floats | float]) -> Floats:
            return np.asarray((np.array([part(each) for each in nudged]) - part(process)) / nudge)

        value, noise = rate(lambda p: p.value), rate(lambda p: p.noise)
        link = rate(lambda p: p.noise_link)
        kernels = [
            (rate(lambda p, k=k: p.kernels[k].scale), rate(lambda p, k=k: p.kernels[k].place))  # type: ignore[misc]
            for k in range(len(process.kernels))
        ]
        log_sd = rate(lambda p: np.log(p.feature_sd))
        second_moment = (self.weight**2 + self.weight_covariance.diagonal()) / process.feature_sd**2
        gradient = rate(lambda p: p.log_jacobian) + log_sd @ (second_moment - 1)
        pulls = []
        for tile in self.tiles:
            rows, before, after = tile.rows, tile.linked, tile.linked + 1
            alpha, surprise = self._surprise(tile)
            # `pull` is each parameter's change of the covariance times alpha.
            pull = 2 * (log_sd * self.weight) @ process.features[rows].T + noise[:, rows] * alpha
            pull[:, before] += link[:, rows[after]] * alpha[after]
            pull[:, after] += link[:, rows[after]] * alpha[before]
            gradient += noise[:, rows] @ surprise.diagonal() / 2 - value[:, rows] @ alpha
            gradient += link[:, rows[after]] @ surprise[before, after]
            for kernel, shape, rates in zip(process.kernels, tile.shapes, kernels, strict=True):
                rates_here = rates[0][:, rows], rates[1][:, rows]
                own = _kernel_slope(kernel, rows, shape, rates_here, alpha, surprise)
                gradient += own[0]
                pull += own[1]
            pulls.append(tile.whitener @ (pull - 2 * value[:, rows]).T)
        whitened = np.concatenate(pulls)
        shared = np.concatenate([tile.features for tile in self.tiles]).T @ whitened
        information = whitened.T @ whitened - shared.T @ self.weight_covariance @ shared
        return Slope(gradient, information / 2)

    def _surprise(self, tile: Tile) -> tuple[Floats, Floats]:
        """Alpha, which is precision @ value, and alpha alpha' - precision, within a tile."""
        alpha = tile.whitener.T @ (tile.value - tile.features @ self.weight)
        shared = tile.whitener.T @ tile.features
        left = np.column_stack([alpha, shared @ self.weight_covariance])
        surprise = left @ np.column_stack([alpha, shared]).T
        surprise -= tile.whitener.T @ tile.whitener
        return alpha, surprise


def _kernel_slope(
    kernel: Kernel,
    rows: Ints,
    shape: tuple[Floats, Floats],
    rates: tuple[Floats, Floats],
    alpha: Floats,
    surprise: Floats,
) -> tuple[Floats, Floats]:
    """One kernel's share of the gradient and of the pulls, as its scales and places change."""
    (correlation, steepness), (scale_rate, place_rate) = shape, rates
    scale = kernel.scale[rows]
    place = kernel.place[rows] - kernel.place[rows].mean(axis=0)
    gradient = scale_rate @ ((surprise * correlation) @ scale)
    scaled = scale * alpha
    pull = scale_rate * (correlation @ scaled) + scale * ((scale_rate * alpha) @ correlation)

    moments = (surprise * steepness) @ np.column_stack([scale, scale[:, None] * place])
    force = 2 * scale[:, None] * (moments[:, :1] * place - moments[:, 1:])
    gradient += np.einsum("pij,ij->p", place_rate, force)
    moved = np.flatnonzero(place_rate.any(axis=(1, 2)))
    for axis, along in enumerate(place.T):
        rate = place_rate[moved, :, axis]
        sums = (np.vstack([np.ones(len(rows)), along, rate, rate * along]) * scaled) @ steepness
        of_rate, of_both = np.split(sums[2:], 2)
        pull[moved] += 2 * scale * (rate * (along * sums[0] - sums[1]) - along * of_rate + of_both)
    return gradient, pull


def split_into_tiles(place: Floats, most: int) -> list[Ints]:
    """Compact groups of nearly equal size, by cutting across the longer side again and again."""

    def split(rows: Ints, parts: int) -> list[Ints]:
        if parts == 1:
            return [np.sort(rows)]
        rows = rows[np.argsort(place[rows, np.ptp(place[rows], axis=0).argmax()], kind="stable")]
        cut = len(rows) * (parts // 2) // parts
        return split(rows[:cut], parts // 2) + split(rows[cut:], parts - parts // 2)

    return split(np.arange(len(place)), -(-len(place) // most))
