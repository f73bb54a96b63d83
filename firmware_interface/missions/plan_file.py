"""QGroundControl's `.plan`: JSON, in which null stands for NaN."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

import msgspec
from msgspec import Meta

from firmware_interface.missions.items import (
    JUMP,
    Autopilot,
    Fence,
    FenceCircle,
    FencePolygon,
    Item,
    Mission,
    Position,
)
from plumegrid.errors import PlumegridError

_FIRMWARE: dict[Autopilot, int] = {"ardupilot": 3, "px4": 12}
_QUADCOPTER = 2
_PARAMS = 7
_HIGHEST_CEILING_M = 10_000
"""The most that PX4 takes."""


class _Simple(msgspec.Struct, rename="camel", tag="SimpleItem", omit_defaults=True):
    command: int
    frame: int
    params: list[float | None]
    auto_continue: bool
    do_jump_id: int = 0
    coordinate: list[float | None] = []
    """Before 2018, parameters 5 to 7."""


class _Transects(msgspec.Struct, rename="pascal"):
    items: list[_Simple] = []


class _Complex(msgspec.Struct, rename="camel", tag="ComplexItem"):
    complex_item_type: str = "pattern"
    transects: _Transects | None = msgspec.field(default=None, name="TransectStyleComplexItem")


class _Mission(msgspec.Struct, rename="camel"):
    items: list[_Simple | _Complex]
    planned_home_position: list[float | None] = []
    firmware_type: int = 0
    vehicle_type: int = _QUADCOPTER
    cruise_speed: float = 15
    hover_speed: float = 5
    global_plan_altitude_mode: int = 1
    version: int = 2


class _Polygon(msgspec.Struct):
    polygon: Annotated[list[Position], Meta(min_length=3)]
    inclusion: bool
    version: int = 1


class _Disc(msgspec.Struct):
    center: Position
    radius: Annotated[float, Meta(gt=0)]


class _Circle(msgspec.Struct):
    circle: _Disc
    inclusion: bool
    version: int = 1


class _Fence(msgspec.Struct):
    polygons: list[_Polygon] = []
    circles: list[_Circle] = []
    polygon: list[Position] | msgspec.UnsetType = msgspec.UNSET
    """Version 1 has this one, which keeps the aircraft in."""
    ceiling: Annotated[float, Meta(ge=0, le=_HIGHEST_CEILING_M)] | None = None
    """Our addition, which QGroundControl passes over."""
    version: int = 2


class _Rally(msgspec.Struct):
    points: list[list[float | None]] = []
    version: int = 2


class _Plan(msgspec.Struct, rename="camel"):
    file_type: str = ""
    version: int = 0
    ground_station: str = ""
    mission: _Mission | None = None
    geo_fence: _Fence = msgspec.field(default_factory=_Fence)
    rally_points: _Rally = msgspec.field(default_factory=_Rally)


def encode(mission: Mission) -> str:
    body = _Mission(
        [_simple(number, item) for number, item in enumerate(mission.items, 1)],
        [*(mission.home or (0, 0)), 0],
        _FIRMWARE[mission.autopilot] if mission.autopilot else 0,
    )
    if mission.speed_m_s:
        body.cruise_speed = body.hover_speed = mission.speed_m_s
    fence = _Fence(
        [_Polygon(list(each.corners), each.keeps_in) for each in mission.fence.polygons],
        [_Circle(_Disc(c.center, c.radius_m), c.keeps_in) for c in mission.fence.circles],
        ceiling=mission.fence.ceiling_m,
    )
    plan = _Plan("Plan", 1, "Plumegrid", body, fence)
    return msgspec.json.format(msgspec.json.encode(plan), indent=2).decode() + "\n"


def decode(text: str) -> Mission:
    try:
        plan = msgspec.json.decode(text, type=_Plan)
    except (msgspec.DecodeError, RecursionError) as error:
        raise PlumegridError(f"it is not a valid plan: {error}.") from None
    if plan.file_type != "Plan":
        raise PlumegridError('it is JSON, but its "fileType" is not "Plan".')
    if plan.version != 1:
        raise PlumegridError(f"it is a plan of version {plan.version}, and only 1 is known.")
    if plan.mission is None:
        raise PlumegridError("it has no mission section, so it holds no waypoints.")
    lat, lon, *_ = *plan.mission.planned_home_position, None, None
    return Mission(
        _items(list(_expanded(plan.mission.items))),
        (lat, lon) if lat is not None and lon is not None and (lat or lon) else None,
        _fence(plan.geo_fence),
        next((name for name, n in _FIRMWARE.items() if n == plan.mission.firmware_type), None),
        len(plan.rally_points.points),
    )


def _simple(number: int, item: Item) -> _Simple:
    params: list[float | None] = [*item.params, item.lat, item.lon, item.alt_m]
    return _Simple(item.command, item.frame, params, item.autocontinue, number)


def _expanded(entries: list[_Simple | _Complex]) -> Iterator[_Simple]:
    for entry in entries:
        if isinstance(entry, _Simple):
            yield entry
        elif entry.transects and entry.transects.items:
            yield from entry.transects.items
        else:
            raise PlumegridError(
                f"its {entry.complex_item_type} holds no waypoints: QGroundControl works them out"
                " as it uploads. Upload it there, or download it from the vehicle and save that."
            )


def _items(entries: list[_Simple]) -> tuple[Item, ...]:
    numbers = {float(entry.do_jump_id): number for number, entry in enumerate(entries, 1)}
    items = []
    for number, entry in enumerate(entries, 1):
        try:
            items.append(_item(entry, numbers))
        except PlumegridError as error:
            raise PlumegridError(f"item {number}: {error}") from None
    return tuple(items)


def _item(entry: _Simple, numbers: dict[float, int]) -> Item:
    values = [math.nan if value is None else value for value in entry.params + entry.coordinate]
    if len(values) != _PARAMS:
        raise PlumegridError(f"it has {len(values)} parameters, not {_PARAMS}.")
    *params, lat, lon, alt_m = values
    item = Item(entry.command, entry.frame, tuple(params), lat, lon, alt_m, entry.auto_continue)
    if item.command != JUMP:
        return item
    if params[0] not in numbers:
        raise PlumegridError(f"it jumps to item {params[0]:g}, which is not there.")
    return replace(item, params=(numbers[params[0]], *params[1:]))


def _fence(fence: _Fence) -> Fence:
    polygons = fence.polygons + ([_Polygon(fence.polygon, True)] if fence.polygon else [])
    return Fence(
        tuple(FencePolygon(tuple(each.polygon), each.inclusion) for each in polygons),
        tuple(FenceCircle(c.circle.center, c.circle.radius, c.inclusion) for c in fence.circles),
        fence.ceiling,
    )
