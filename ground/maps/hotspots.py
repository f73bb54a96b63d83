"""Peaks that stand clear of the background, and where their air came from."""

import math
from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull

from ground.maps.channel_map import Estimate, Hotspot, Wind
from plumegrid.arrays import Floats, Mask
from plumegrid.site import Site

_WELL_KNOWN = 0.5
_CLEAR_SDS = 2.5
_LEAST_SHARE_OF_STRONGEST = 0.15
_LEAST_SHARE_OF_BACKGROUND = 0.02
_SADDLE = 0.7
"""Two peaks are apart when the air between them falls below this share of the lower one."""
_MOST_HOTSPOTS = 10
_MOST_CANDIDATES = 200
_LEAST_SPREAD_DEG = 10.0
_MOST_SPREAD_DEG = 40.0
# A plume's deviation across the wind per metre travelled (Briggs 1973, open country, class D).
_WIDENING = 0.08
_TOUCHING = np.ones((3, 3), bool)


def background_of(estimate: Estimate, site: Site, wind: Wind | None) -> float:
    """The median of the upwind fifth of the mapped area; without wind, the lower quartile."""
    seen = _seen(estimate)
    if wind is None:
        return float(np.quantile(estimate.value[seen], 0.25))
    upwind_m = (_places_m(site)[seen] / _towards(wind.from_deg)).real
    return float(np.median(estimate.value[seen][upwind_m >= np.quantile(upwind_m, 0.8)]))


def find_hotspots(
    estimate: Estimate, site: Site, background: float, wind: Wind | None
) -> tuple[Hotspot, ...]:
    shape = (site.side, site.side)
    excess = np.nan_to_num(estimate.value - background)
    seen = _seen(estimate)
    tops = np.where(seen, excess, 0).reshape(shape)
    least = max(
        _LEAST_SHARE_OF_STRONGEST * tops.max(), _LEAST_SHARE_OF_BACKGROUND * abs(background)
    )
    is_top = (tops == ndimage.maximum_filter(tops, 3)).ravel() & seen
    candidates = np.flatnonzero(is_top & (excess > np.fmax(least, _CLEAR_SDS * estimate.sd)))
    found: list[Hotspot] = []
    higher = np.zeros(site.cells, bool)
    # One crossing proves a new source, though it leaves the plume's peak too unsure to be listed.
    new = [cell for cell in estimate.new_cells if excess[cell] > 0]
    for cell in [*new, *candidates[np.argsort(-excess[candidates])][:_MOST_CANDIDATES]]:
        patches = ndimage.label(excess.reshape(shape) >= _SADDLE * excess[cell], _TOUCHING)[0]
        patch = patches.ravel() == patches.flat[cell]
        if not higher[patch].any():
            spot = _hotspot(estimate, site, cell, patch, background, wind)
            found.append(replace(spot, is_new=cell in new))
        higher[cell] = True
        if len(found) == _MOST_HOTSPOTS:
            break
    return tuple(sorted(found, key=lambda spot: -spot.excess))


def _hotspot(
    estimate: Estimate, site: Site, cell: int, patch: Mask, background: float, wind: Wind | None
) -> Hotspot:
    peak_m, peak = _places_m(site)[cell], float(estimate.value[cell])
    lat, lon = map(float, site.to_geographic(peak_m.real, peak_m.imag))
    area_m2 = float(patch.sum() * site.cell_m**2)
    spot = Hotspot(lat, lon, peak, peak - background, float(estimate.sd[cell]), area_m2)
    return _with_source(spot, site, peak_m, patch, wind) if wind else spot


def _with_source(spot: Hotspot, site: Site, peak_m: complex, patch: Mask, wind: Wind) -> Hotspot:
    """A wedge upwind of the peak, as long as a plume needs to grow as wide as this one."""
    upwind = _towards(wind.from_deg)
    offset_m = (_places_m(site)[patch] - peak_m) / upwind
    abreast = np.abs(offset_m.real) <= site.cell_m
    half_width_m = (np.ptp(offset_m.imag[abreast]) + site.cell_m) / 2
    travel_m = half_width_m / math.sqrt(-2 * math.log(_SADDLE)) / _WIDENING
    reach_m = max(min(travel_m, site.size_m / 2), offset_m.real.max() + site.cell_m)
    spread = math.radians(np.clip(wind.spread_deg, _LEAST_SPREAD_DEG, _MOST_SPREAD_DEG))
    far_m = reach_m * np.exp(1j * np.linspace(-spread, spread, 5))
    margin_m = max(site.cell_m, half_width_m) * np.exp(2j * np.pi * np.arange(12) / 12)
    points_m = peak_m + upwind * np.add.outer(np.append(far_m, 0), margin_m).ravel()
    corners = ConvexHull(np.column_stack([points_m.real, points_m.imag])).vertices
    ring_m = points_m[np.append(corners, corners[0])]
    lat, lon = site.to_geographic(ring_m.real, ring_m.imag)
    ring = tuple(zip(lat.tolist(), lon.tolist(), strict=True))
    return replace(spot, source_area=ring, source_reach_m=float(reach_m + abs(margin_m[0])))


def _seen(estimate: Estimate) -> Mask:
    return np.asarray(estimate.known >= _WELL_KNOWN * estimate.known.max())


def _places_m(site: Site) -> Floats:
    """Cell centres as easting + i northing."""
    easting_m, northing_m = site.local_centers()
    return np.asarray(easting_m + 1j * northing_m)


def _towards(bearing_deg: float) -> complex:
    return complex(math.sin(math.radians(bearing_deg)), math.cos(math.radians(bearing_deg)))
