"""A fence's ceiling, which autopilots keep in a parameter and not among the fence's items.

It outlasts the mission and may be the pilot's own limit, so it is only ever lowered.
"""

import math

from firmware_interface.mavlink.packets import Message, dialect
from firmware_interface.missions.conversation import Conversation, Exchange
from firmware_interface.missions.items import ABOVE_HOME, Autopilot, Mission

PARAMETERS: dict[Autopilot, str] = {"ardupilot": "FENCE_ALT_MAX", "px4": "GF_MAX_VER_DIST"}

_ANSWER_S = 3.0
_HEADROOM_M = 2.0
"""A vehicle holds its height no better than this."""


def store_ceiling(talk: Conversation, autopilot: Autopilot, mission: Mission) -> Exchange[str]:
    """Says what the vehicle's ceiling now is."""
    name, wanted_m = PARAMETERS[autopilot], mission.fence.ceiling_m
    if not wanted_m:
        return ""
    heights_m = (item.alt_m for item in mission.items if item.moves and item.frame == ABOVE_HOME)
    needed_m = max(heights_m, default=0) + _HEADROOM_M
    by_hand = f"For the ceiling, set {name} to {wanted_m:g}."

    def tells(message: Message) -> bool:
        return (message.get_type(), getattr(message, "param_id", "")) == ("PARAM_VALUE", name)

    read = dialect.MAVLink_param_request_read_message(*talk.target, name.encode(), -1)
    if (answer := (yield from talk.ask(read, tells, _ANSWER_S))) is None:
        return f"The vehicle did not tell its ceiling. {by_hand}"
    held_m = answer.param_value
    if 0 < held_m <= wanted_m:  # To PX4, 0 is no ceiling.
        if held_m < needed_m:
            return f"Warning: the mission reaches the vehicle's ceiling, {name} = {held_m:g} m."
        return f"The vehicle's ceiling stays at {name} = {held_m:g} m."
    if wanted_m < needed_m:
        return f"Warning: the mission reaches its own ceiling, so {name} stays at {held_m:g}."
    write = dialect.MAVLink_param_set_message(
        *talk.target, name.encode(), wanted_m, dialect.MAV_PARAM_TYPE_REAL32
    )

    def confirms(message: Message) -> bool:
        return tells(message) and math.isclose(message.param_value, wanted_m, rel_tol=1e-6)

    if (yield from talk.ask(write, confirms, _ANSWER_S)) is None:
        return f"Warning: the vehicle did not confirm its new ceiling. {by_hand}"
    return f"The ceiling {name} went from {held_m:g} to {wanted_m:g} m, for later flights too."
