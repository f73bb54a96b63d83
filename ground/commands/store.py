"""`import` and `export`."""

import sys
from pathlib import Path

from ground.files.account import counted
from ground.files.options import NO_OPTIONS, ReadOptions
from ground.files.output import check_output
from plumegrid.errors import PlumegridError


def import_files(
    folder: Path,
    /,
    *files: Path,
    options: ReadOptions = NO_OPTIONS,
) -> None:
    """Add files or an onboard log to a station. What it holds already is not added again.

    Parameters
    ----------
    folder
        The station.
    files
        Anything that `convert` reads, or a drone's data folder from its SD card.
    """
    from ground.sources import load
    from ground.station import Station
    from ground.store.card import import_logs, log_files

    if not files:
        raise PlumegridError("Name the files to import, after the station's folder.")
    station = Station.open(folder)
    logs = {path: log_files(path, station.site) for path in files}
    tables = [path for path in files if not logs[path]]
    readings = load(tables, options).readings if tables else None
    with station.records.transaction():
        card = import_logs(station.records, [file for found in logs.values() for file in found])
        name = ", ".join(path.name for path in tables)
        added = 0 if readings is None else station.add_table(readings, name)
    if readings is not None:
        print(f"Added {added:,} of {len(readings):,} rows.")
    if any(logs.values()):
        print(f"Added {card.added:,} of the onboard log's {card.records:,} records.")
    if card.damaged_bytes:
        print(f"Skipped {card.damaged_bytes:,} damaged bytes of the log.", file=sys.stderr)


def export(folder: Path, /, *, out: Path) -> None:
    """Write a station's readings table, flagged readings included.

    Parameters
    ----------
    folder
        The station.
    out
        The CSV file to write.
    """
    from ground.files.writer import write_windows
    from ground.station import Station

    station = Station.open(folder)
    check_output(out, station.files)
    rows = write_windows(station.windows, out)
    print(f"Wrote {counted(rows, 'row')} to {out}.")
