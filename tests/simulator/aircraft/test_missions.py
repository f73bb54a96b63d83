import pytest

from firmware_interface.mavlink.packets import dialect
from tests.firmware_interface.missions.bench import decoded, vehicle

COMPARED = {"count", "seq", "type", "frame", "command", "x", "y", "z", "param1", "param2", "param4"}


def recorded(path):
    """Time, whether the autopilot sent it, name and fields, of each mission message."""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("# Download with the old"):
            return
        words = line.split()
        if len(words) > 2 and not line.startswith("#") and words[2].startswith("MISSION_"):
            pairs = (word.partition("(")[0].split("=") for word in words[3:])
            fields = {k: int(v) if v.isdigit() else float(v) for k, v in pairs}
            yield float(words[0]), words[1].startswith("autopilot"), words[2], fields


def essence(name, fields):
    is_home = name == "MISSION_ITEM_INT" and fields["seq"] == 0
    names = COMPARED - {"x", "y", "z"} if is_home else COMPARED
    return name, {key: round(fields[key], 2) for key in names & fields.keys()}


def eight_items():
    """The capture leaves out their upload: waypoints 10 m apart, north from home."""
    norths = (round(209808000 + 898.3 * seq) for seq in range(8))
    return [
        dialect.MAVLink_mission_item_int_message(
            1, 1, seq, 3, 16, 0, 1, 0, 0, 0, 0, x, 1057874000, 40
        )
        for seq, x in enumerate(norths)
    ]


def without_repeats(messages):
    pairs = zip([None, *messages], messages, strict=False)
    return [each for before, each in pairs if each != before or each[0] != "MISSION_REQUEST"]


@pytest.mark.parametrize("capture", ["mission_handshake.txt", "mission_edge_cases.txt"])
def test_it_answers_as_the_recorded_arducopter_did(data, capture):
    autopilot, companion = vehicle(), dialect.MAVLink(None, 1, 191)
    expected, answers = [], []
    for time_s, from_autopilot, name, fields in recorded(data / "wire/ardupilot_sitl" / capture):
        packets = autopilot.radio(time_s)
        if not from_autopilot and fields.get("count") == 5:
            autopilot.missions.stored[0] = eight_items()
        if from_autopilot:
            expected.append(essence(name, fields))
        else:
            message = getattr(dialect, f"MAVLink_{name.lower()}_message")(**fields)
            packets += autopilot.radio(time_s, message.pack(companion))
        replies = (each for each in map(decoded, packets) if each.get_type() != "HEARTBEAT")
        answers += [essence(each.get_type(), each.to_dict()) for each in replies]
    assert len(expected) > 50
    assert without_repeats(answers) == without_repeats(expected)
