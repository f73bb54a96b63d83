"""A fence's ceiling, which autopilots keep in a parameter and not among the fence's items.

It outlasts the mission and may be the pilot's own limit, so it is only lowered, and only if asked.
"""

import math

from firmware_interface.mavlink.packets import Message, dialect
from firmware_interface.missions.conversation import Conversation, Exchange
from firmware_interface.missions.items import ABOVE_HOME, Autopilot, Mission

PARAMETERS: dict[Autopilot, str] = {"ardupilot": "FENCE_ALT_MAX", "px4": "GF_MAX_VER_DIST"}

_RETURN_HEIGHTS: dict[Autopilot, dict[str, float]] = {
    "ardupilot": {"RTL_ALT_M": 1.0, "RTL_ALT": 0.01},
    "px4": {"RTL_RETURN_ALT": 1.0},
}
"""With each one's unit in metres. ArduCopter had centimetres until 4.7."""
_DATUM, _DATUM_IS_HOME = "FENCE_ALT_MAX_TP", 1
"""What ArduCopter counts its ceiling from. Until 4.7 there was no choice."""
_ANSWER_S = 2.0
_HEADROOM_M = 2.0
"""A vehicle holds its height no better than this."""


def check_ceiling(
    talk: Conversation, autopilot: Autopilot | None, mission: Mission, *, lower: bool
) -> Exchange[str]:
    """Says how the vehicle's ceiling stands to the file's."""
    if not (wanted_m := mission.fence.ceiling_m):
        return ""
    if autopilot is None:
        return f"The file's ceiling of {wanted_m:g} m was not uploaded: set it on the vehicle."
    name = PARAMETERS[autopilot]
    if (held := (yield from _read(talk, name))) is None:
        return f"The vehicle did not tell its ceiling. For the file's, set {name} to {wanted_m:g}."
    held_m = math.inf if autopilot == "px4" and held == 0 else held
    as_held = f"{name} = {held:g} {'(none)' if held_m == math.inf else 'm'}"
    if held_m < _top_m(mission) + _HEADROOM_M:
        return f"Warning: the mission reaches the vehicle's ceiling, {as_held}."
    stays = f"The vehicle's ceiling stays at {as_held}"
    if held_m <= wanted_m or math.isclose(held_m, wanted_m, rel_tol=1e-6):
        return f"{stays}."
    if not lower:
        return f"{stays}. For the file's, set it to {wanted_m:g} or give --lower-ceiling."
    if danger := (yield from _danger(talk, autopilot, mission, wanted_m)):
        return f"Warning: {wanted_m:g} m may be no safe ceiling, as {danger}. {stays}."
    if not (yield from _write(talk, name, wanted_m)):
        return f"Warning: the vehicle did not confirm {name} = {wanted_m:g}. It was {held:g}."
    return (
        f"The ceiling {name} went from {held:g} to {wanted_m:g} m, for later flights too. To undo"
        f" that, set it to {held:g} in your ground station."
    )


def _top_m(mission: Mission) -> float:
    heights_m = [item.alt_m for item in mission.items if item.moves and item.frame == ABOVE_HOME]
    return max([0.0, *heights_m])


def _danger(
    talk: Conversation, autopilot: Autopilot, mission: Mission, ceiling_m: float
) -> Exchange[str]:
    """Why this ceiling must not be set, if there is a reason."""
    if any(item.moves and item.alt_m and item.frame != ABOVE_HOME for item in mission.items):
        return "the mission has heights that are not above home"
    if ceiling_m < _top_m(mission) + _HEADROOM_M:
        return "the mission reaches it"
    if autopilot == "ardupilot" and (yield from _read(talk, _DATUM)) not in (None, _DATUM_IS_HOME):
        return f"{_DATUM} does not count it from home"
    # That height was chosen to clear obstacles. ArduCopter would return below it, under the fence.
    for name, unit_m in _RETURN_HEIGHTS[autopilot].items():
        if (height := (yield from _read(talk, name))) is not None:
            clears = ceiling_m >= height * unit_m + _HEADROOM_M
            return "" if clears else f"a return climbs to {height * unit_m:g} m ({name})"
    return "the vehicle did not tell the height at which it returns"


def _read(talk: Conversation, name: str) -> Exchange[float | None]:
    question = dialect.MAVLink_param_request_read_message(*talk.target, name.encode(), -1)
    patience_s = talk.patience_s
    answer = yield from talk.ask(question, lambda message: _tells(message, name), _ANSWER_S)
    talk.patience_s = patience_s  # Silence about a parameter says nothing of the link.
    return None if answer is None else float(answer.param_value)


def _write(talk: Conversation, name: str, value: float) -> Exchange[bool]:
    def confirms(message: Message) -> bool:
        return _tells(message, name) and math.isclose(message.param_value, value, rel_tol=1e-6)

    order = dialect.MAVLink_param_set_message(
        *talk.target, name.encode(), value, dialect.MAV_PARAM_TYPE_REAL32
    )
    return (yield from talk.ask(order, confirms, 2 * _ANSWER_S)) is not None


def _tells(message: Message, name: str) -> bool:
    return bool(message.get_type() == "PARAM_VALUE" and message.param_id == name)
