"""From a co-location to a calibration: align, pair, choose, fit, and score on days kept apart."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from msgspec.structs import replace

from ground.calibration.candidates import Candidate, candidates
from ground.calibration.choosing import Fitting, Trial, day_near, day_numbers, inputs_seen, range_of
from ground.calibration.clock import clock_offset_s
from ground.calibration.colocation import REFERENCE, Colocation
from ground.calibration.options import CalibrateOptions
from ground.calibration.periods import (
    COMPLETE,
    DAY_S,
    Series,
    common_period_s,
    complete,
    duration,
    paired,
)
from ground.calibration.saving import with_id
from ground.calibration.scores import AFTER, BEFORE, against_epa, compare
from ground.files.account import counted
from ground.files.joining import span
from ground.files.times import parse_time, parse_zone
from plumegrid.calibration.record import Calibration, corrected
from plumegrid.errors import PlumegridError
from training.workers import Workers

_FITTED_SHARE = 0.75
_FEWEST_DAYS, _FEWEST_PERIODS = 3, 12
_FIT_PERIOD_S, _FEWEST_HOURS = 3600, 48
_STAMPS_MATTER_S = 600


@dataclass(frozen=True)
class Outcome:
    calibration: Calibration
    pairs: Series
    """The reference, the inputs, and the sensor's value before and after."""
    incomplete: int
    """The reference's periods, within the record, that the sensor measured too little of."""
    days: int
    offset_s: float | None
    """What the data shows, whether or not it was corrected."""
    trials: list[Trial]
    outside_share: float
    """Of the scored periods, those beyond the ranges that the fit saw."""


def calibrate(
    colocation: Colocation, options: CalibrateOptions, tz: str | None, workers: Workers
) -> Outcome:
    """`tz` says where days begin."""
    period_s = common_period_s(colocation.record, colocation.reference)
    midnight_s = _midnight_s(colocation.reference, period_s, tz)
    record, reference = _on_period_starts(colocation, options, period_s, midnight_s)

    def pair(offset_s: float) -> Series:
        pairs = complete(paired(record, reference, period_s, offset_s), options.required)
        if len(pairs) < _FEWEST_PERIODS or _days(pairs, midnight_s) < _FEWEST_DAYS:
            raise PlumegridError(_too_short(record, reference, pairs, period_s, midnight_s))
        return pairs

    scored_from_s = _scored_from_s(pair(0), options, tz, midnight_s)
    offset_s = clock_offset_s(
        _well_recorded(record, options), reference[reference.time_s < scored_from_s], period_s
    )
    _require_known_stamps(colocation, options, offset_s, period_s)
    shift_s = 0.0 if options.trust_clocks else offset_s or 0.0
    pairs = pair(shift_s)
    is_scored = pairs.time_s >= scored_from_s
    if _days(pairs[~is_scored], midnight_s) < _FEWEST_DAYS - 1 or not is_scored.any():
        raise PlumegridError(
            f"The records overlap from {span(pairs.time_s)}. Give --score-from a day that leaves at"
            f" least {_FEWEST_DAYS - 1} days to fit before it, and one to score."
        )
    fitted = _well_recorded(pairs[~is_scored], options)
    fitting = Fitting(options.channel, options.required, _steadied(fitted, midnight_s), midnight_s)
    chosen, trials = _choose(fitting, options, workers)
    correction = chosen.fit(fitting.means)
    inputs = tuple(
        replace(each, source=colocation.sources.get(each.name, ""))
        for each in inputs_seen(fitted, options.required)
    )
    values = {AFTER: corrected(options.channel, correction, inputs, pairs.columns)}
    if options.channel in pairs.columns:
        values[BEFORE] = pairs.columns[options.channel]
    pairs = Series(pairs.time_s, pairs.columns | values)
    last_s = float(pairs.time_s[-1] + period_s)
    calibration = Calibration(
        sensor=colocation.sensor,
        channel=options.channel,
        reference=colocation.reference_name,
        first_s=float(pairs.time_s[0]),
        scored_from_s=float(pairs.time_s[is_scored][0]),
        last_s=last_s,
        expires_s=last_s + options.valid_days * DAY_S,
        correction=correction,
        inputs=inputs,
        seen=range_of(fitted.columns[REFERENCE]),
        scores=compare(pairs[is_scored], options.channel, period_s),
        epa=against_epa(pairs[is_scored], options.channel, period_s, midnight_s),
        clock_offset_s=shift_s,
        simulated=colocation.simulated,
    )
    offered = np.ptp(np.searchsorted(reference.time_s, pairs.time_s[[0, -1]])) + 1
    outside = calibration.value(pairs[is_scored].columns)[1]
    counts = int(offered) - len(pairs), _days(pairs, midnight_s)
    return Outcome(with_id(calibration), pairs, *counts, offset_s, trials, float(outside.mean()))


def _midnight_s(reference: Series, period_s: float, tz: str | None) -> float:
    """Any one. Daily rows are kept clear of it, wherever summer time moves their stamps."""
    first_s = float(reference.time_s[0])
    if period_s >= DAY_S:
        return first_s - DAY_S / 2
    local = datetime.fromtimestamp(first_s, parse_zone(tz or "UTC"))
    return local.replace(hour=0, minute=0, second=0, microsecond=0).timestamp()


def _on_period_starts(
    colocation: Colocation, options: CalibrateOptions, period_s: float, midnight_s: float
) -> tuple[Series, Series]:
    record, reference = colocation.record, colocation.reference
    if options.stamps == "end":
        early_s = reference.period_s
        reference = Series(reference.time_s - early_s, reference.columns)
        record = Series(record.time_s - early_s * colocation.one_file, record.columns)
    if period_s > reference.period_s + 1:
        reference = reference.averaged(
            period_s, midnight_s if period_s < DAY_S else record.time_s[0]
        )
    return record, reference


def _scored_from_s(
    pairs: Series, options: CalibrateOptions, tz: str | None, midnight_s: float
) -> float:
    if options.score_from:
        return parse_time(options.score_from, tz)
    return day_near(pairs.time_s, _FITTED_SHARE, midnight_s, after_days=_FEWEST_DAYS - 1)


def _require_known_stamps(
    colocation: Colocation, options: CalibrateOptions, offset_s: float | None, period_s: float
) -> None:
    """Rows of one file are paired already, and a date names its own day."""
    is_shown = colocation.one_file or (offset_s is not None and not options.trust_clocks)
    matters = _STAMPS_MATTER_S <= period_s < DAY_S
    if matters and not (is_shown or options.stamps):
        cause = (
            "the clocks are taken on trust" if options.trust_clocks else "the data does not show it"
        )
        raise PlumegridError(
            f"The monitor's times may begin or end its period of {duration(period_s)}, and {cause}."
            " Give --stamps start or --stamps end, and check the zones."
        )


def _well_recorded(series: Series, options: CalibrateOptions) -> Series:
    """Without the conditions that are often missing, or the channel if it is no signal."""
    kept = {
        name: column
        for name, column in series.columns.items()
        if np.isfinite(column).mean() >= COMPLETE
        and (name != options.channel or name in options.required)
    }
    return Series(series.time_s, kept)


def _steadied(pairs: Series, midnight_s: float) -> Series:
    """As hourly means, since noise in a signal would flatten the slope that is fitted to it."""
    hourly = pairs.averaged(_FIT_PERIOD_S, midnight_s) if pairs.period_s < _FIT_PERIOD_S else pairs
    return hourly if len(hourly) >= _FEWEST_HOURS and _days(hourly, midnight_s) > 1 else pairs


def _choose(
    fitting: Fitting, options: CalibrateOptions, workers: Workers
) -> tuple[Candidate, list[Trial]]:
    columns = fitting.means.columns
    for name in (REFERENCE, *options.signals[: len(options.signal) or 1]):
        if np.ptp(columns[name]) <= 1e-9 * abs(columns[name][0]):
            raise PlumegridError(f"The {name} values never change, so nothing can be fitted.")
    conditions = [name for name in columns if name not in (REFERENCE, *options.required)]
    possible = candidates(options, conditions)
    if options.model is None:
        return fitting.choose(possible, workers)
    if named := [each for each in possible if each.kind == options.model]:
        return named[0], []
    raise PlumegridError(
        f"The {options.model} model needs a column that this record lacks, or is not for"
        f" {options.channel}. It allows {', '.join(each.kind for each in possible)}."
    )


def _days(pairs: Series, midnight_s: float) -> int:
    return len(np.unique(day_numbers(pairs.time_s, midnight_s)))


def _too_short(
    record: Series, reference: Series, pairs: Series, period_s: float, midnight_s: float
) -> str:
    return (
        f"The sensor ({span(record.time_s)}) and the reference ({span(reference.time_s)}) share"
        f" {counted(len(pairs), 'complete period')} of {duration(period_s)}, on"
        f" {counted(_days(pairs, midnight_s), 'day')}. Fitting, choosing and scoring on separate"
        f" days takes at least {_FEWEST_PERIODS} on {_FEWEST_DAYS} days. If they did run together,"
        " check --tz and --date-order, or give --clock-offset."
    )
