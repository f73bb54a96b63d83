"""Scores against the reference, and the US EPA's performance targets for air sensors."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from ground.calibration.periods import AFTER, BEFORE, DAY_S, REFERENCE, Days, Series
from plumegrid.arrays import Floats
from plumegrid.calibration.record import Comparison, Scores
from plumegrid.channels import CHANNELS

_FEWEST_PERIODS = 3


@dataclass(frozen=True)
class Targets:
    period_s: float
    unit: str
    slope_within: float
    intercept_within: float
    least_r2: float
    most_rmse: float
    most_nrmse_percent: float | None = None
    """Meeting either this or the RMSE is enough."""

    def verdicts(self, scores: Scores) -> dict[str, bool]:
        """Empty for too few periods, or too steady a reference, to tell."""
        if scores.slope is None or scores.intercept is None or scores.r2 is None:
            return {}
        relative = (scores.nrmse_percent or np.inf) <= (self.most_nrmse_percent or 0)
        return {
            "slope": abs(scores.slope - 1) <= self.slope_within,
            "intercept": abs(scores.intercept) <= self.intercept_within,
            "r2": scores.r2 >= self.least_r2,
            "rmse": scores.rmse <= self.most_rmse or relative,
        }


# The EPA's targets for base testing, as its sensortoolkit package lists them.
EPA_TARGETS = {
    "pm25": Targets(DAY_S, "µg/m³", 0.35, 5, 0.7, 7, 30),
    "pm10": Targets(DAY_S, "µg/m³", 0.35, 10, 0.7, 14, 30),
    "o3": Targets(3600, "ppb", 0.2, 5, 0.8, 5),
    "no2": Targets(3600, "ppb", 0.35, 5, 0.7, 15),
    "so2": Targets(3600, "ppb", 0.35, 5, 0.7, 15),
    "co": Targets(3600, "ppm", 0.2, 0.05, 0.8, 0.15),
}


def scoring_unit(channel: str) -> tuple[str, float]:
    """The EPA's unit, and its size in the channel's own."""
    own = CHANNELS[channel]
    unit = EPA_TARGETS[channel].unit if channel in EPA_TARGETS else own.unit
    return unit, 1.0 if unit == own.unit else own.ug_m3_per_ppb * {"ppb": 1, "ppm": 1000}[unit]


def compare(scored: Series, channel: str, period_s: float) -> Comparison:
    unit, size = scoring_unit(channel)

    def scores(name: str) -> Scores:
        return _scores(
            scored.columns[name] / size, scored.columns[REFERENCE] / size, period_s, unit
        )

    has_before = BEFORE in scored.columns and np.isfinite(scored.columns[BEFORE]).all()
    return Comparison(scores(BEFORE) if has_before else None, scores(AFTER))


def against_epa(scored: Series, channel: str, period_s: float, days: Days) -> Comparison | None:
    """None without targets, or without a complete period of the length that they are for."""
    targets = EPA_TARGETS.get(channel)
    if targets is None or period_s > targets.period_s:
        return None
    if period_s < targets.period_s:
        scored = scored.averaged(targets.period_s, days.midnight_s)
    if not len(scored):
        return None
    found = compare(scored, channel, targets.period_s)
    return Comparison(
        found.before and replace(found.before, verdicts=targets.verdicts(found.before)),
        replace(found.after, verdicts=targets.verdicts(found.after)),
    )


def _scores(value: Floats, reference: Floats, period_s: float, unit: str) -> Scores:
    errors, level = value - reference, float(reference.mean())
    rmse = float(np.sqrt(np.mean(errors**2)))
    slope = intercept = r2 = None
    if len(value) >= _FEWEST_PERIODS and np.ptp(reference) > 0:
        (spread, shared), (_, own_spread) = np.cov(reference, value).tolist()
        slope, r2 = shared / spread, shared**2 / (spread * own_spread) if own_spread else 0.0
        intercept = float(value.mean()) - slope * level
    nrmse = 100 * rmse / level if level > 0 else None
    mae = float(abs(errors).mean())
    return Scores(period_s, len(value), unit, mae, rmse, nrmse, slope, intercept, r2)
