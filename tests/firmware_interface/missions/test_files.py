import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firmware_interface.missions import plan_file, waypoints_file
from firmware_interface.missions.files import decode_mission, read_mission
from firmware_interface.missions.items import ABOVE_HOME, WAYPOINT, Item, Mission
from plumegrid.errors import PlumegridError
from tests.firmware_interface.missions.bench import FENCE, survey

WAYPOINTS = st.builds(
    lambda lat, lon, cm: Item(WAYPOINT, ABOVE_HOME, (0, 0, 0, 0), lat / 1e7, lon / 1e7, cm / 100),
    st.integers(1, 90 * 10**7),
    st.integers(-180 * 10**7, 180 * 10**7),
    st.integers(0, 50_000),
)


@pytest.mark.parametrize(
    ("name", "count", "first_place"),
    [
        ("plan/simple.plan", 6, (47.3977507, 8.5456075)),
        ("plan/example.plan", 5, (47.3977632, 8.5456008)),
        ("plan/sections.plan", 5, (47.63311996, -122.090763)),
        ("plan/survey.plan", 13, (47.397706, 8.5463397)),
        ("waypoints/800_items.waypoints", 828, (34.469587, -112.534801)),
        ("waypoints/empty_home.waypoints", 5, (33.642727, -117.825239)),
        ("waypoints/canberra.waypoints", 6, (-35.361988, 149.163753)),
        ("waypoints/mission_planner_small.waypoints", 5, (47.661298, -122.103274)),
        ("waypoints/mission_planner_takeoff.waypoints", 14, (40.122993, -105.167717)),
    ],
)
def test_other_planners_files_are_read(data, name, count, first_place):
    mission = read_mission(data / "wire" / name)
    assert len(mission.items) == count
    assert mission.places[0] == pytest.approx(first_place, abs=1e-7)
    assert (mission.home is None) == ("empty_home" in name)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("structure_scan", "StructureScan holds no waypoints"),
        ("invalid_no_mission", "no mission section"),
        ("invalid_version", "version 42"),
    ],
)
def test_files_without_usable_waypoints_are_explained(data, name, reason):
    with pytest.raises(PlumegridError, match=reason):
        read_mission(data / f"wire/plan/{name}.plan")


@given(st.lists(WAYPOINTS, min_size=1, max_size=5))
def test_both_formats_give_back_what_was_written(waypoints):
    mission = Mission(tuple(waypoints), (1.5, -2.5), FENCE, "px4")
    assert decode_mission(plan_file.encode(mission)) == mission
    assert decode_mission(waypoints_file.encode(mission)) == Mission(mission.items, mission.home)


@given(st.sampled_from([plan_file, waypoints_file]), st.data())
def test_a_damaged_file_is_read_or_explained(kind, data):
    text = kind.encode(survey(2, fence=FENCE))
    start = data.draw(st.integers(0, len(text)))
    scrap = data.draw(st.sampled_from(["", "-", "null", "1e999", "nan", "\n", ",", "99999999999"]))
    with suppress(PlumegridError):
        assert decode_mission(text[:start] + scrap + text[start + data.draw(st.integers(0, 9)) :])


def test_the_fence_has_the_keys_and_versions_that_qgroundcontrol_requires():
    """From its GeoFenceController, QGCFencePolygon and QGCFenceCircle, which ignore other keys."""
    fence = json.loads(plan_file.encode(survey(2, fence=FENCE)))["geoFence"]
    corners = [[20.979, 105.786], [20.979, 105.787], [20.98, 105.787]]
    circle = {"center": [20.9808, 105.7874], "radius": 900.5}
    assert fence == {
        "version": 2,
        "polygons": [{"version": 1, "inclusion": False, "polygon": corners}],
        "circles": [{"version": 1, "inclusion": True, "circle": circle}],
        "ceiling": 120,
    }


def test_a_plan_whose_home_is_no_position_is_refused_before_any_upload():
    plan = json.loads(plan_file.encode(survey(2)))
    plan["mission"]["plannedHomePosition"] = [105.8, 21.0, 0]
    with pytest.raises(PlumegridError, match="home"):
        decode_mission(json.dumps(plan))


def test_a_plans_jump_follows_the_id_and_not_the_place_in_the_list():
    plan = json.loads(plan_file.encode(survey(2)))
    steps = plan["mission"]["items"]
    steps[2]["doJumpId"] = 40
    steps.append({**steps[1], "command": 177, "doJumpId": 41, "params": [40, 2, 0, 0, 0, 0, 0]})
    assert decode_mission(json.dumps(plan)).items[-1].params[:2] == (3, 2)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda rows: rows[:3] + rows[4:], "line 4: it is row 3, where row 2 belongs"),
        (lambda rows: [rows[0], "0" + rows[2][1:]], "row 0 must be home"),
        (lambda rows: [*rows[:5], rows[5][:20]], "line 6: it has 6 columns"),
        (lambda rows: [row.replace(".", ",") for row in rows], "decimal point"),
        (lambda rows: [row.replace("20.98", "95.98") for row in rows], "not a latitude"),
        (lambda rows: [row.replace("20.9808100", "NaN") for row in rows], "not a latitude"),
        (lambda rows: rows[:2], "no waypoints"),
        (lambda rows: rows[1:], "neither"),
    ],
)
def test_a_faulty_waypoints_file_is_explained(change, reason):
    rows = waypoints_file.encode(survey(2)).splitlines()
    with pytest.raises(PlumegridError, match=reason):
        decode_mission("\n".join(change(rows)))
