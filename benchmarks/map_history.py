"""Whether a station's history makes its maps better, and never worse, in air of many kinds.

Each survey is mapped with the earlier flights and without them. Only the first kinds are plumes
much like those that the history's model assumes. The others are there to mislead it.

    python -m benchmarks.map_history [SITES [FIRST_SEED]]
"""

import sys
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.planning_scenarios import CHANNEL, HELD_OUT, SITE
from ground.maps import History, map_channel
from simulator.air import DAY_S, Air
from simulator.sensors.response import TYPICAL, Response
from simulator.survey import Route, fly, history, lawnmower

BAND_SDS = 1.645


class Bent(Air):
    """Plumes that curve, have a sharp ridge and a lopsided flank, and peak well downwind."""

    def _plume(self, source, time_s, easting_m, northing_m, alt_m, speed_m_s, from_deg):
        offset_m = easting_m - source.easting_m + 1j * (northing_m - source.northing_m)
        offset_m = offset_m * np.exp(-1j * np.radians(270 - from_deg))
        travel_m = np.maximum(offset_m.real, 0)
        swing = np.radians(self.meander_deg) * self.wanders["meander"](time_s)
        across_m = offset_m.imag - swing * travel_m - travel_m**2 / 3000
        width_m = (15 + 0.15 * travel_m) * np.where(across_m > 0, 1.3, 0.7)
        along = travel_m / 120 / (1 + (travel_m / 120) ** 2)
        return (
            3
            * along
            * np.exp(-(np.abs(across_m / width_m) ** 1.3))
            * self._flutter(source.puffs, time_s)
        )


class Patches(Air):
    """Foul air that stays where it is, whatever the wind."""

    def _plume(self, source, time_s, easting_m, northing_m, *_):
        offset_m = easting_m - source.easting_m + 1j * (northing_m - source.northing_m)
        offset_m = offset_m * np.exp(1j * source.height_m) / source.spread_m
        shape = np.exp(-((offset_m.real / 4) ** 2 + (offset_m.imag / 1.7) ** 2) / 2)
        return shape * self._flutter(source.puffs, time_s)


@dataclass(frozen=True)
class Kind:
    air: type[Air] = Air
    veer_deg: float = 40.0
    hours: int = 48
    """Of history, with two flights a day."""
    sensor: Response = TYPICAL[CHANNEL]
    before: object = tuple
    today: object = tuple
    """Each gives the sources of its time, from the site's four."""


def _road(sources):
    east_m = np.linspace(-500, 500, 12)
    lane = replace(sources[0], peak={CHANNEL: 40.0}, spread_m=45.0)
    return (sources[1], *(replace(lane, easting_m=x, northing_m=0.3 * x) for x in east_m))


def _moved(sources):
    return tuple(replace(each, easting_m=-each.easting_m) for each in sources[:2]) + sources[2:]


def _all_but_the_first(sources):
    return sources[1:]


KINDS = {
    "Lasting sources": Kind(),
    "Half a day of history": Kind(hours=12),
    "One has stopped": Kind(today=_all_but_the_first),
    "One is new": Kind(before=_all_but_the_first),
    "Two have moved": Kind(today=_moved),
    "A slow, coarse sensor": Kind(sensor=replace(TYPICAL[CHANNEL], t90_s=120, step=19)),
    "Bent, lopsided plumes": Kind(Bent),
    "A road and a stack": Kind(before=_road, today=_road),
    "Fixed patches": Kind(Patches),
    "The same, one wind": Kind(Patches, veer_deg=0),
}


def score(kind: Kind, seed: int) -> list[float]:
    """RMSE and band coverage without the history and with it, and whether it was used."""
    rng = np.random.default_rng((seed, 2))
    air, sensors = kind.air.random(seed, SITE, veer_deg=kind.veer_deg), {CHANNEL: kind.sensor}
    before, today = (replace(air, sources=of(air.sources)) for of in (kind.before, kind.today))
    start_s = 1_780_000_000.0 + rng.uniform(0, 30 * DAY_S)
    since_s = start_s - 3600 * (kind.hours + 1)
    flights = history(
        before, SITE, since_s, kind.hours, sensors, seed, solar_hours=(5, 17), with_wind=True
    )
    route = Route(lawnmower(SITE, rng.uniform(50, 150), east_west=rng.random() < 0.5))
    readings = fly(today, SITE, route, start_s, sensors, seed, with_wind=True)
    truth, scores = today.cell_mean(CHANNEL, start_s, start_s + route.duration_s), []
    for earlier in (None, History(flights)):
        made = map_channel(readings, SITE, CHANNEL, history=earlier)
        error = made.value - truth
        scores += [np.sqrt(np.mean(error**2)), np.mean(np.abs(error) <= BAND_SDS * made.sd)]
    return [*scores, made.plumes is not None]


def main(count: int = 5, first: int = HELD_OUT) -> None:
    print(f"{CHANNEL} RMSE in µg/m³, the mean of {count} simulated sites of each kind")
    header = ("alone", "in band", "history", "in band", "used", "worst ratio")
    print(f"{'':<24}{''.join(f'{word:>12}' for word in header)}")
    for name, kind in KINDS.items():
        scores = [score(kind, seed) for seed in range(first, first + count)]
        alone, alone_held, helped, held, used = np.transpose(scores)
        print(
            f"{name:<24}{alone.mean():>12.2f}{alone_held.mean():>12.1%}{helped.mean():>12.2f}"
            f"{held.mean():>12.1%}{used.sum():>12.0f}{(helped / alone).max():>12.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
