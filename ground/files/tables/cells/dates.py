"""Dates and clock times as people write them."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from plumegrid.arrays import Floats
from plumegrid.errors import PlumegridError

DAY_S = 86_400

_ROWS_AT_ONCE = 200_000
_ORDERS = ("dmy", "mdy", "ymd")
_DATE = (
    r"(?P<first>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?(?P<joint>[-/., 年]+)"
    r"(?P<second>\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., 月]+(?P<third>\d{4}|\d{1,2})[日.]?"
)
_CLOCK = (
    r"(?P<hour>\d\d?)(?P<marks>[:.h](?P<minute>\d\d?)(?:[:.](?P<seconds>\d\d?(?:\.\d+)?))?)"
    r" ?(?P<half>[ap]\.? ?m\.?|sa|ch)?"
)
_ZONE = (
    r" ?(?P<zone>[a-z]{1,5})? ?"
    r"(?:(?P<sign>[+-])(?P<zone_hour>\d\d?):?(?P<zone_minute>\d\d)?)?(?: [a-z]{2,5}| ?[(\[].*)?"
)
_DATE_AND_CLOCK = rf"^{_DATE}(?:(?:t|[ _,-]+|:){_CLOCK}{_ZONE})?$"
_CLOCK_ALONE = rf"^{_CLOCK}{_ZONE}$"
_SECONDS = re.compile(rb"(?<!\d)\d\d?(:\d\d:\d\d(?:\.\d{1,9})?)(?![\d:])")
_REWRITES = {
    r"[\x{a0}\x{202f}]| {2,}": " ",
    r"^['\[]|['\]]$": "",
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ": "",
    r"^((?:19|20)\d\d)(\d\d)(\d\d)[t _]?(\d\d):?(\d\d):?(\d\d)": r"\1-\2-\3 \4:\5:\6",
    r"^((?:19|20)\d\d)(\d\d)(\d\d)[t _]?(\d\d):?(\d\d)\b": r"\1-\2-\3 \4:\5",
    r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)[t _]?([0-2]\d)$": r"\1-\2-\3 \4:00",
    r"^((?:19|20)\d\d)(\d\d)(\d\d)$": r"\1-\2-\3",
    r"^([a-z]{3} \d\d?) (\d\d:\d\d:\d\d) (\d{4})$": r"\1 \3 \2",
    r"^(\d\d?:[\d:]+(?: [ap]m)?),? (\d+[-/.]\d+[-/.]\d+)$": r"\2 \1",
    r"([t _]\d\d)-(\d\d)-(\d\d)$": r"\1:\2:\3",
    r"( \d\d:\d\d:\d\d):(\d{3})$": r"\1.\2",
    r"(:\d\d),(\d)": r"\1.\2",
    r"^(\S+ \d\d?)h?( ?[ap]m)?$": r"\1:00\2",
}
_MONTH_NAMES = (
    *("jan ene gen", "feb fev", "mar mrz", "apr abr avr", "may mai mag", "jun giu"),
    *("jul lug", "aug ago", "sep set", "oct okt out ott", "nov", "dec dic dez"),
)
_MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES, start=1) for name in names.split()}


@dataclass(frozen=True)
class Stamps:
    wall_s: Floats
    """Since 1970 (or midnight, with no date) on the file's own clock. NaN is unreadable."""
    offset_s: Floats
    """From UTC. NaN where the text does not say."""
    order: str = ""


def share_of_dates(cells: list[str], with_clock: bool = False) -> float:
    parts = pc.extract_regex(_tidy(pa.array(cells, pa.string())), _DATE_AND_CLOCK)
    if with_clock:
        return float(np.isfinite(_field(parts, "hour")).mean())
    return float(np.isfinite(_field(parts, "second", _month)).mean())


def has_zone(cell: str) -> bool:
    return bool(re.search(r"(?i)\d:\d\d.*(z|utc|gmt|[+-]\d\d(:?\d\d)?)$", cell))


def parse_clocks(text: pa.ChunkedArray) -> Stamps:
    """Times of day."""
    offset_s, clock_s = _extract(text, _CLOCK_ALONE, lambda parts: [_offset(parts), _clock(parts)])
    return Stamps(clock_s, offset_s)


def parse_dates(text: pa.ChunkedArray, order: str | None) -> Stamps:
    """Dates, with or without a time of day. `order` matters only where the year is not first."""
    for zone in ("UTC", None):
        with suppress(pa.ArrowInvalid):
            text[:20].cast(pa.timestamp("us", zone))  # A cast that fails at every cell is slow.
            ticks = text.cast(pa.timestamp("us", zone)).cast(pa.int64()).to_numpy()
            return Stamps(ticks / 1e6, np.broadcast_to(0.0 if zone else np.nan, len(text)))
    *readings, offset_s, is_dotted, is_settled, clock_s = _extract(
        text, _DATE_AND_CLOCK, _date_fields
    )
    days = dict(zip(_ORDERS, readings, strict=True))
    if is_settled.all():
        order = None
    elif not order:
        order = _only_order(days, bool(is_dotted.any()), text)
    clock_s += days[order or "ymd"] * np.float64(DAY_S)
    return Stamps(clock_s, offset_s, order or "")


def calendar_days(year: Floats, month: Floats, day: Floats) -> Floats:
    """Days since 1970, and NaN for a date that does not exist."""
    year = np.where(year < 100, year + np.where(year < 70, 2000, 1900), year)
    real = (year >= 1900) & (year < 2200) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(real, (year - 1970) * 12 + month - 1, 0).astype(np.int64)
    start, end = ((months + n).astype("M8[M]").astype("M8[D]").astype(float) for n in (0, 1))
    return np.where(real & (day <= end - start), start + day - 1, np.nan)


def _only_order(days: dict[str, Floats], is_dotted: bool, text: pa.ChunkedArray) -> str:
    """The one order that makes sense of every date. Nobody writes 12.31.2024."""
    dated = np.any([np.isfinite(each) for each in days.values()], axis=0)
    fitting = [name for name, each in days.items() if np.isfinite(each[dated]).all()]
    if "dmy" in fitting and is_dotted:
        return "dmy"
    if not fitting:
        raise PlumegridError(
            "Some of its dates have the day first and some the month, as a spreadsheet in another"
            " locale can leave them. Export it again, or give --date-order dmy or mdy."
        )
    for other in fitting[1:]:
        if (differ := np.flatnonzero(dated & (days[other] != days[fitting[0]]))).size:
            raise PlumegridError(
                f"In a date such as {text[int(differ[0])].as_py()!r}, nothing shows which number"
                f" is the day and which the month. Give --date-order {' or '.join(fitting)}."
            )
    return fitting[0]


def _extract(
    text: pa.ChunkedArray, pattern: str, fields: Callable[[pa.Array], list[NDArray[Any]]]
) -> list[NDArray[Any]]:
    """Numeric fields of every cell, of which the last is its clock. Each minute is matched once."""
    columns: list[NDArray[Any]] = []
    for start in range(0, len(text), _ROWS_AT_ONCE):
        chunk = text[start : start + _ROWS_AT_ONCE].combine_chunks()
        minutes, seconds = _split_seconds(chunk.fill_null(""))
        coded = minutes.dictionary_encode()
        found = fields(pc.extract_regex(_tidy(coded.dictionary), pattern))
        columns = columns or [np.empty(len(text), each.dtype) for each in found]
        for column, each in zip(columns, found, strict=True):
            column[start : start + len(chunk)] = each[coded.indices.to_numpy()]
        columns[-1][start : start + len(chunk)] += seconds
    return columns


def _split_seconds(text: pa.Array) -> tuple[pa.Array, Floats | float]:
    """Sets the seconds to zero in each cell that has them where the first does, and gives them."""
    first = text[0].as_py().encode() if len(text) else b""
    if not (found := _SECONDS.search(first)):
        return text, 0.0
    _, offsets, data = text.buffers()
    edges = np.frombuffer(offsets, np.int32)[text.offset : text.offset + len(text) + 1]
    chars = np.frombuffer(data, np.uint8).copy()
    start = edges[1:] - (len(first) - found.start(1))
    rows = np.flatnonzero(start > edges[:-1])
    fits, ticks = np.ones(len(rows), bool), np.zeros(len(rows), np.int64)
    start, digits = start[rows], list[int]()
    for at, like in enumerate(found[1]):
        char = chars[start + at]
        if at > len(":59") and chr(like).isdigit():
            fits &= char - ord("0") <= (9 if digits else 5)
            ticks = ticks * 10 + (char - ord("0"))
            digits.append(at)
        elif not chr(like).isdigit():
            fits &= char == like
    chars[start[fits, None] + digits] = ord("0")
    seconds = np.zeros(len(text))
    seconds[rows[fits]] = ticks[fits] / 10 ** (len(digits) - 2)
    zeroed = pa.StringArray.from_buffers(
        len(text), offsets, pa.py_buffer(chars), offset=text.offset
    )
    return zeroed, seconds


def _tidy(text: pa.Array) -> pa.Array:
    text = pc.ascii_lower(pc.utf8_trim_whitespace(text))
    for pattern, replacement in _REWRITES.items():
        if pc.any(pc.match_substring_regex(text[:50], pattern)).as_py():
            text = pc.replace_substring_regex(text, pattern, replacement)
    return text


def _date_fields(parts: pa.Array) -> list[NDArray[Any]]:
    """The day in each of the three orders, then what `parse_dates` needs to choose among them."""
    first, second, third = (_field(parts, name, _month) for name in ("first", "second", "third"))
    dmy, mdy = calendar_days(third, second, first), calendar_days(third, first, second)
    ymd = np.where(third < 100, calendar_days(first, second, third), np.nan)
    # A long year in front, or a month's name, leaves one way to read a date.
    signs = [first > 31, *(_field(parts, name, str.isalpha) == 1 for name in ("first", "second"))]
    days = [np.select(signs, [ymd, mdy, dmy], each).astype(np.float32) for each in (dmy, mdy, ymd)]
    return [
        *days,
        _offset(parts).astype(np.float32),
        _field(parts, "joint", lambda joint: joint.strip() == ".") == 1,
        np.any([*signs, np.isnan(first)], axis=0),
        np.where(np.isnan(_field(parts, "hour")), 0, _clock(parts)),
    ]


def _clock(parts: pa.Array) -> Floats:
    """Since midnight. 24:00 is the midnight that ends the day."""
    hour, minute = _field(parts, "hour"), _field(parts, "minute")
    seconds = np.nan_to_num(_field(parts, "seconds"))
    afternoon = _field(parts, "half", lambda half: half[0] in "pc")
    hour = np.where(np.isnan(afternoon) | (hour > 12), hour, hour % 12 + 12 * afternoon)
    clock_s = hour * 3600 + minute * 60 + seconds
    # A spreadsheet cuts 08:15:30.2 down to 15:30.2, which is no time of day.
    is_cut = pc.match_substring_regex(pc.struct_field(parts, "marks"), r"^:\d+\.")
    real = (clock_s <= DAY_S) & (minute < 60) & (seconds < 61)
    return np.where(real & ~is_cut.fill_null(False).to_numpy(False), clock_s, np.nan)


def _offset(parts: pa.Array) -> Floats:
    """An abbreviation such as CST or IST names several zones, so it counts as no zone."""
    size_s = _field(parts, "zone_hour") * 3600 + np.nan_to_num(_field(parts, "zone_minute")) * 60
    is_utc = _field(parts, "zone", lambda zone: zone in ("z", "utc", "gmt")) == 1
    offset_s = _field(parts, "sign", lambda sign: float(sign + "1")) * size_s
    return np.where(np.isnan(offset_s) & is_utc, 0, offset_s)


def _field(parts: pa.Array, name: str, convert: Callable[[str], float] = float) -> Floats:
    coded = pc.struct_field(parts, name).fill_null("").dictionary_encode()
    numbers = [convert(text) if text else np.nan for text in coded.dictionary.to_pylist()]
    return np.asarray(np.array(numbers, float)[coded.indices.to_numpy()])


def _month(text: str) -> float:
    return float(text) if text.isdigit() else _MONTHS.get(text[:3], np.nan)
