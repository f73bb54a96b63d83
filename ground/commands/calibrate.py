"""`calibrate`, and the commands under `calibration`."""

import sys
from pathlib import Path

import numpy as np

from ground.calibration import calibrating, report, using
from ground.calibration import step as step_test
from ground.calibration.colocation import read_colocations, read_sensor
from ground.calibration.options import CalibrateOptions
from ground.calibration.report.summary import described, overview, summary
from ground.calibration.saving import read_calibration
from ground.files import write_table
from ground.files.output import check_output, replacing
from ground.files.times import parse_time
from ground.sources import ReadOptions
from ground.station import Station
from plumegrid import progress
from plumegrid.calibration.applying import assigned
from plumegrid.errors import PlumegridError
from plumegrid.readings import Flag
from training.workers import LOCAL, Workers

_NO_OPTIONS = ReadOptions()


def calibrate(
    record: Path,
    reference: Path | None = None,
    /,
    *,
    out: Path,
    options: CalibrateOptions,
    read: ReadOptions = _NO_OPTIONS,
    workers: Workers = LOCAL,
) -> None:
    """Fit a sensor to a reference monitor that stood beside it.

    Parameters
    ----------
    record
        The sensor's: a file, a folder of files, or a station.
    reference
        The monitor's file or folder. Leave it out if the monitor is a column of the sensor's file.
    out
        A folder for the calibration, its report, its plots and the paired values.
    """
    if out.is_file() or any(
        each and out.resolve() == each.resolve() for each in (record, reference)
    ):
        raise PlumegridError(f"{out} is a file or an input. Give --out a folder of its own.")
    colocations, made = read_colocations(record, reference, options, read), []
    for colocation in colocations:
        progress.say(f"Calibrating {colocation.sensor}")
        try:
            outcome = calibrating.calibrate(
                colocation, options, options.reference_tz or read.tz, workers
            )
        except PlumegridError as error:
            if len(colocations) == 1:
                raise
            print(f"Skipped {colocation.sensor}: {error}", file=sys.stderr)
            continue
        made.append(outcome.calibration)
        file = report.save(outcome, out)
        if len(colocations) == 1:
            print(f"{summary(outcome)}\n\nWrote {file}, and its .txt, .png and .csv.")
    if not made:
        raise PlumegridError("No sensor could be calibrated.")
    if len(colocations) > 1:
        print(f"{overview(made)}\n\nWrote each one's .json, .txt, .png and .csv to {out}.")
    print("To use one: plumegrid calibration add STATION FILE.json")


def add(
    folder: Path,
    file: Path,
    /,
    *,
    sensor: str | None = None,
    since: str | None = None,
    until: str | None = None,
) -> None:
    """Apply a calibration to a station's readings, and send it to its drone.

    Parameters
    ----------
    folder
        The station.
    file
        The .json that `calibrate` wrote.
    sensor
        DRONE/NAME or a serial number, if the calibration's own record did not say whose it is.
    since
        When it starts to apply, in UTC unless it says. By default, when its co-location began.
    until
        The time at which it ends, such as when the sensor was replaced.
    """
    station = Station.open(folder)
    entry = using.entry_for(station, read_calibration(file), sensor, _time_s(since), _time_s(until))
    station.calibrations.add(entry)
    print(described(entry))


def list_all(folder: Path, /) -> None:
    """List a station's calibrations.

    Parameters
    ----------
    folder
        The station.
    """
    entries = Station.open(folder).calibrations.all()
    print("\n".join(map(described, entries)) or "There is no calibration, so every value is raw.")


def withdraw(folder: Path, id: str, /, *, since: str | None = None) -> None:
    """Stop applying a calibration. An earlier one then holds again, or else the raw values.

    Parameters
    ----------
    folder
        The station.
    id
        As `calibration list` gives it.
    since
        Keep it for the readings before this time, in UTC unless it says.
    """
    print(described(Station.open(folder).calibrations.withdraw(id, _time_s(since))))


def apply(
    file: Path,
    /,
    *sources: Path,
    out: Path,
    sensor: str | None = None,
    read: ReadOptions = _NO_OPTIONS,
) -> None:
    """Write the readings table of some files, with a calibration applied.

    Parameters
    ----------
    file
        The .json that `calibrate` wrote.
    sources
        Anything that `convert` reads.
    out
        The CSV file to write.
    sensor
        Which of the files' sensors it belongs to, if they name it otherwise.
    """
    check_output(out, [file, *sources])
    source, entry = using.apply_to_files(read_calibration(file), sources, sensor, read)
    check_output(out, source.inputs)
    readings = source.readings
    write_table(readings, out)
    done = np.flatnonzero([rows for _, rows in assigned(readings, [entry])])
    outside = readings.flagged(Flag.OUTSIDE_CALIBRATION)[done].sum()
    print(f"Wrote {len(readings):,} rows to {out}.")
    print(f"Calibrated {len(done):,}, of which {outside:,} are flagged outside_calibration.")


def step(
    record: Path,
    /,
    *,
    channel: str,
    on: str,
    off: str | None = None,
    sensor: str | None = None,
    out: Path | None = None,
    read: ReadOptions = _NO_OPTIONS,
) -> None:
    """Measure a sensor's delay and T90 from a step of gas at its inlet.

    Parameters
    ----------
    record
        A file, a folder of files, or a station.
    channel
        The gas or particles that were applied.
    on
        When they reached the inlet, by the record's clock: in --tz or UTC, unless it says.
    off
        When they were taken away.
    sensor
        NAME, DRONE/NAME or a serial number, if several measure the channel.
    out
        A .png for the plot.
    """
    if out and out.suffix.lower() != ".png":
        raise PlumegridError(f"The plot is a PNG, so {out.name} should end in .png.")
    series = read_sensor(record, channel, sensor, read)
    found = step_test.responses(series, channel, parse_time(on, read.tz), _time_s(off, read.tz))
    for name, each in found.items():
        print(f"{name}: delay {each.delay_s:.1f} s, T90 {each.t90_s:.1f} s")
    print(f"\nIn this sensor's table in edge.toml:\n\n{step_test.configuration(channel, found)}")
    if out:
        with replacing(out, [record]) as draft:
            step_test.draw(channel, found).savefig(draft)


def _time_s(text: str | None, tz: str | None = None) -> float | None:
    return None if text is None else parse_time(text, tz)
