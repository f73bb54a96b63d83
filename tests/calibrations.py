"""Calibrations with known arithmetic, for tests of what applies them."""

from ground.calibration.saving import with_id
from plumegrid.calibration.correction import Correction, Term
from plumegrid.calibration.record import Calibration, Comparison, Entry, Input, Range, Scores

DAY_S = 86_400


def entry(sensor, since_s, channel="pm25", slope=0.5, source="", until_s=None, **changes):
    """Gives `slope * raw - 0.1 * humidity + 10`. It was made in the month before `since_s`."""
    fields = {
        "sensor": sensor,
        "channel": channel,
        "reference": "monitor.csv",
        "first_s": since_s - 30.0 * DAY_S,
        "scored_from_s": since_s - 7.0 * DAY_S,
        "last_s": float(since_s),
        "expires_s": since_s + 180.0 * DAY_S,
        "correction": Correction(
            "humidity", (Term(channel), Term("humidity")), (slope, -0.1), 10.0
        ),
        "inputs": (
            Input(channel, Range(0.0, 20.0, 200.0), required=True),
            Input("humidity", Range(20.0, 50.0, 90.0), required=False, source=source),
        ),
        "seen": Range(0.0, 15.0, 110.0),
        "scores": Comparison(None, Scores(3600.0, 168, "µg/m³", 1.0, 2.0, 13.0, 1.0, 0.0, 0.9)),
        "epa": None,
    }
    return Entry(with_id(Calibration(**fields | changes)), sensor, since_s, until_s)
