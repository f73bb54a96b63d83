"""A simulated autopilot and an upload, joined by a link that loses and delays packets."""

import heapq
import itertools
import random

from firmware_interface.mavlink.packets import PacketReader, dialect
from firmware_interface.missions import items
from firmware_interface.missions.items import Fence, FenceCircle, FencePolygon, Item, Mission
from firmware_interface.missions.upload import Upload
from plumegrid.site import Site
from simulator.air import Air
from simulator.aircraft.autopilot import Firmware, SimulatedAutopilot

SITE = Site(20.9808, 105.7874)
AIR = Air.random(0, SITE)
HOME = SITE.lat, SITE.lon
FENCE = Fence(
    (FencePolygon(((20.979, 105.786), (20.979, 105.787), (20.98, 105.787))),),
    (FenceCircle(HOME, 900.5, keeps_in=True),),
    ceiling_m=120,
)


def survey(waypoints=10, alt_m=40.256, fence=None):
    stops = [
        Item(items.WAYPOINT, items.ABOVE_HOME, (0, 0, 0, 0), SITE.lat + n * 1e-5, SITE.lon, alt_m)
        for n in range(waypoints)
    ]
    take_off = Item(items.TAKE_OFF, items.ABOVE_HOME, alt_m=alt_m)
    speed = Item(items.CHANGE_SPEED, params=(1, 8, -1, 0))
    return Mission((take_off, speed, *stops, Item(items.RETURN)), HOME, fence or Fence())


def vehicle(firmware=Firmware.ARDUCOPTER, *, fixed=True, **options):
    autopilot = SimulatedAutopilot(SITE, AIR, firmware=firmware, **options)
    autopilot.step(1.8e9)
    autopilot.step(1.8e9 + 60 * fixed)
    return autopilot


def decoded(packet):
    ((_, message),) = PacketReader(dialect.mavlink_map).feed(packet)
    return message


class Link:
    """`passes` sees every message, in either direction, and says whether it arrives."""

    def __init__(self, autopilot, loss=0.0, delay_s=0.0, seed=0, passes=lambda message: True):
        self.autopilot, self.clock_s, self.sent = autopilot, 0.0, []
        self._loss, self._delay_s, self._passes = loss, delay_s, passes
        self._random, self._order = random.Random(seed), itertools.count()
        self._up, self._down = [], []

    def upload(self, mission, **options):
        upload = Upload(mission, **options)
        while upload.receipt is None:
            self.clock_s += 0.05
            assert self.clock_s < 1000
            packets = upload.step(self._arrived(self._down), self.clock_s)
            self.sent += map(decoded, packets)
            self._carry(packets, self._up)
            self._carry(self.autopilot.radio(self.clock_s, self._arrived(self._up)), self._down)
        return upload.receipt

    def _carry(self, packets, queue):
        for packet in packets:
            if self._passes(decoded(packet)) and self._random.random() >= self._loss:
                arrives_s = self.clock_s + self._delay_s * self._random.uniform(0.5, 1.5)
                heapq.heappush(queue, (arrives_s, next(self._order), packet))

    def _arrived(self, queue):
        data = b""
        while queue and queue[0][0] <= self.clock_s:
            data += heapq.heappop(queue)[2]
        return data
