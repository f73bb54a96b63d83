"""Training models, forecasting with them, and choosing a station's."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter, validators
from rich import box
from rich.console import Console
from rich.table import Table

from ground.files.output import check_output
from ground.files.times import parse_time
from ground.models import retraining
from ground.models.forecasts import write_forecasts
from ground.models.histories import describe, hourly_history, is_simulated, usable
from ground.models.registry import Registry
from ground.models.stages import stages_of
from ground.sources import ReadOptions, load
from ground.station import Station
from plumegrid.errors import PlumegridError
from plumegrid.model.bundle import STARTER, Bundle, Score, require_room
from plumegrid.model.published import Window
from plumegrid.site import DEFAULT_CELL_M
from training.histories import require_enough_hours
from training.rivals.task import FULL
from training.workers import LOCAL, Workers

_NO_OPTIONS = ReadOptions()
_ONE_CHANGE = Parameter(group=Group("Changes", validator=validators.mutually_exclusive))


def train(
    sources: list[Path],
    /,
    *,
    out: Path,
    until: str | None = None,
    model: Literal["streaming", "paper", "published", "cnn-lstm"] = "streaming",
    days: Literal[1, 3, 7] | None = None,
    side: Literal[1, 3, 5] | None = None,
    steps: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None,
    cell: float = DEFAULT_CELL_M,
    options: ReadOptions = _NO_OPTIONS,
) -> None:
    """Train a model and export its bundle.

    Parameters
    ----------
    sources
        A station folder, or files of readings.
    out
        The bundle's folder.
    until
        Use only readings from before this time. Without a zone it is in --tz, or else UTC.
    model
        Our streaming model, or under any of the other names the published CNN-LSTM.
    days
        The published network's D: the days that it reads. By default 7.
    side
        The published network's K: it reads K x K places. By default 1.
    steps
        The published network's training steps for each channel. By default 150.
    cell
        The cell size in metres, for flights in files.
    """
    require_room(out)
    if model == "streaming" and (days or side or steps):
        raise PlumegridError("--days, --side and --steps are for --model paper.")
    until_s = parse_time(until, options.tz) if until else None
    source = usable(load(sources, options), until_s)
    history = hourly_history(source.readings, source.grid(cell))
    require_enough_hours(history)

    from training import recipes  # TensorFlow, which the other commands do without.
    from training.rivals import paper_bundle

    if model == "streaming":
        make = partial(recipes.train, [[history]], prior=Bundle.load(STARTER))
    else:
        window = Window(days or 7, side or 1)
        make = partial(paper_bundle.train, history, window, steps or FULL.steps)
    bundle = make(out, describe(history), simulated=is_simulated(source), report=_progress)
    bundle.save()
    _print_scores(bundle.manifest.scores)
    print(f"Saved the {model} model in {out}. Its data: {_data(bundle)}.")


def forecast(
    bundle: Path,
    sources: list[Path],
    /,
    *,
    out: Path,
    since: str | None = None,
    cell: float = DEFAULT_CELL_M,
    options: ReadOptions = _NO_OPTIONS,
) -> None:
    """Forecast every place at 0, 1, 6 and 24 hours, with a 90% band.

    Parameters
    ----------
    bundle
        A bundle's folder, or `starter` for the one that comes with Plumegrid.
    sources
        A station folder, or files of readings.
    out
        The CSV to write.
    since
        Replay hour by hour, and give every forecast for this time or later. Without it, forecast
        from the last measured hour.
    cell
        The cell size in metres, for flights in files.
    """
    loaded = Bundle.load(STARTER if str(bundle) == "starter" and not bundle.exists() else bundle)
    since_s = parse_time(since, options.tz) if since else None
    source = usable(load(sources, options))
    check_output(out, [*source.inputs, options.places, options.track, *loaded.folder.iterdir()])
    stages = stages_of(source, cell)
    rows = write_forecasts(loaded, stages, since_s, out, simulated=is_simulated(source))
    print(f"Wrote {rows:,} rows to {out}.")


def retrain(
    folders: Annotated[list[Path], Parameter(name="DIR")], /, *, workers: Workers = LOCAL
) -> None:
    """Fit a station's model to its flights, and promote the result if it is better.

    Parameters
    ----------
    folders
        The station, or several to retrain side by side.
    """
    folders = list({folder.resolve(): folder for folder in folders}.values())
    outcomes = retraining.retrain([Station.open(folder) for folder in folders], workers)
    refusals = []
    for folder, outcome in zip(folders, outcomes, strict=True):
        name = f"{folder}: " if len(folders) > 1 else ""
        if isinstance(outcome, PlumegridError):
            refusals.append(f"{name}{outcome}")
            continue
        _print_scores(outcome.bundle.manifest.scores, outcome.previous_scores)
        fate = "promoted" if outcome.promoted else "kept, but not promoted"
        print(f"{name}{outcome.version} is {fate}.\n{outcome.reason}")
    if refusals:
        raise PlumegridError("\n".join(refusals))


def models(
    folder: Annotated[Path, Parameter(name="DIR")],
    /,
    *,
    promote: Annotated[str | None, _ONE_CHANGE] = None,
    rollback: Annotated[bool, _ONE_CHANGE] = False,
    add: Annotated[Path | None, _ONE_CHANGE] = None,
) -> None:
    """List a station's models with their scores, or choose the one that its drones fly.

    Parameters
    ----------
    folder
        The station.
    promote
        Make this version current, whatever its scores.
    rollback
        Undo the last promotion.
    add
        Keep a bundle from `plumegrid train` as a new version, to promote afterwards.
    """
    station = Station.open(folder)
    registry = Registry(station.models_folder)
    if add:
        bundle = Bundle.load(add)
        if bundle.manifest.simulated and not station.simulated:
            raise PlumegridError(f"{add} was trained on simulated data, and this site is real.")
        if bundle.manifest.paper:
            raise PlumegridError(
                f"{add} is the published network, which is too slow for a drone and cannot be"
                " retrained. Train a model without --model."
            )
        registry.add(bundle, f"Added from {add.resolve().name}.")
    if promote:
        registry.promote(promote)
    if rollback:
        registry.roll_back()
    for version in registry.versions():
        _print_version(registry, version)


def _print_version(registry: Registry, version: str) -> None:
    print(version + (" (current)" if version == registry.current_version() else ""))
    try:
        bundle = registry.load(version)
    except PlumegridError as error:
        print(f"  {error}")
        return
    print(f"  Hash {bundle.digest[:12]}. Data: {_data(bundle)}.")
    for channel in dict.fromkeys(score.channel for score in bundle.manifest.scores):
        scores = (score for score in bundle.manifest.scores if score.channel == channel)
        errors = (f"{s.horizon_h} h {s.mae:g} ({s.persistence_mae:g})" for s in scores)
        print(f"  {channel:<4} MAE (persistence): {', '.join(errors)}")
    if note := registry.note(version):
        print(f"  {note}")


def _print_scores(scores: Sequence[Score], previous: Sequence[Score] = ()) -> None:
    headers = ["Channel", "Horizon", "Values", "MAE", "Persistence", "In band"]
    table = Table(*headers, *(["Current model"] if previous else []), box=box.SIMPLE)
    table.title = "The int8 model on held-out hours"
    for row, score in enumerate(scores):
        table.add_row(
            score.channel,
            f"{score.horizon_h} h",
            f"{score.count:,}",
            f"{score.mae:g}",
            f"{score.persistence_mae:g}",
            f"{score.coverage:.0%}",
            *(f"{each.mae:g}" for each in previous[row : row + 1]),
        )
    Console().print(table)


def _data(bundle: Bundle) -> str:
    return bundle.manifest.data + (" (SIMULATED)" if bundle.manifest.simulated else "")


def _progress(message: str) -> None:
    print(message, file=sys.stderr)
