"""The `convert` command."""

from pathlib import Path

from ground.files import write_table
from ground.files.account import counted
from ground.files.output import check_output
from ground.sources import NO_OPTIONS, ReadOptions, load


def convert(*files: Path, out: Path, options: ReadOptions = NO_OPTIONS) -> None:
    """Turn files into the readings table.

    Parameters
    ----------
    files
        Tables (CSV and the like, gzipped or not, xlsx, JSON), flight logs, GPX, NMEA, or folders.
    out
        The CSV file to write.
    """
    check_output(out, files)
    source = load(files, options)
    check_output(out, source.inputs)
    write_table(source.readings, out)
    print(f"Wrote {counted(len(source.readings), 'row')} to {out}.")
