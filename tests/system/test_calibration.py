"""One calibration, added at the station, on the pilot's screen, the live page and in the table."""

import numpy as np

from plumegrid.calibration.record import Sensor
from plumegrid.readings import Flag
from simulator.loop import DroneProcess, StationProcess, wait_for
from tests.calibrations import entry
from tests.loop import logged, readings_in

SENSORS = [
    {"model": "pms5003", "warm_up_s": 0, "serial": "A1"},
    {"model": "dgs", "gas": "no2", "warm_up_s": 0},
]


def test_the_drone_and_the_station_give_the_same_calibrated_numbers(station, rig_for):
    # The slope puts raw and calibrated values far apart, and gives each its own decimals.
    added = entry(Sensor(model="pms5003", serial="A1"), 1_799_990_000, slope=31.417, source="no2")
    station.calibrations.add(added)
    server = StationProcess(station)
    drone = DroneProcess(station, [server.broker], sensors=SENSORS, clock_rate=3, show="pm25")
    on_screen, on_page = set(), {}
    with server, drone, rig_for(drone) as rig:

        def watch():
            state = server.drone("drone")
            in_date = any(
                added.calibration.id in each["reason"] for each in state.get("checks", [])
            )
            live = state.get("values", {}).get("pm25", {})
            if in_date and live.get("raw") and rig.vehicle.shown.get("pm25", 0) > 5 * live["raw"]:
                on_screen.add(rig.vehicle.shown["pm25"])
                on_page[live["time_s"]] = live["value"]
            return len(on_page) >= 8 and live["time_s"]

        last_s = wait_for("calibrated values", watch)
        wait_for("the store", lambda: len(station.readings(last_s + 5)))

    table = station.readings()
    values = table.values["pm25"]
    assert on_screen <= set(values.astype(np.float32).tolist())
    assert on_page.items() <= set(zip(table.time_s, values, strict=True))
    log = readings_in(logged(drone)).values()
    raw = {
        each.time_ms / 1e3: each.values["pm25"]
        for each in log
        if each.time_ms and "pm25" in each.values
    }
    assert all(
        table.raw("pm25")[table.time_s == time_s].tolist().count(raw[time_s]) for time_s in on_page
    )
    assert all(each.flags & Flag.UNCALIBRATED and "pm25_raw" not in each.values for each in log)
