"""What a plan asks of the testbed."""

import math
from dataclasses import dataclass

from ..lab.run.conduct import longest_life_s
from ..lab.run.periods import SETTLING_PERIODS
from ..lab.run.rounds import settling_s
from ..model.directory import Role
from ..model.errors import SphinxnetError
from ..model.plan import Plan
from .hardware import HARDWARE, Hardware

_SET_UP_S = 600  # flashing, provisioning with its retries, and the benchmark


def boards_needed(plan: Plan) -> int:
    """In rounds, the sensors and one border router."""
    return plan.count(Role.CLIENT) + 1 if plan.rounds else len(plan.members)


@dataclass(frozen=True)
class Order:
    board: str
    hardware: Hardware
    site: str
    needed: int
    spares: int
    minutes: int
    """The testbed ends the booking after this time, even if nobody stops it."""
    least_minutes: int
    """The idle time and the traffic alone."""

    @classmethod
    def of(cls, plan: Plan) -> "Order":
        table, hardware = plan.iotlab, HARDWARE[plan.iotlab.board]
        measured_s = (table.energy and not plan.rounds) * table.idle_s + plan.traffic.duration_s
        joining_s = settling_s(plan.params) if plan.rounds else 0
        joining_s += SETTLING_PERIODS * plan.params.period_ms // 1000
        least = math.ceil(measured_s / 60)
        ample = math.ceil((_SET_UP_S + joining_s + measured_s + longest_life_s(plan.params)) / 60)
        if table.booking_min and table.booking_min <= least:
            raise SphinxnetError(
                f"iotlab.booking_min = {table.booking_min} is too short: the traffic alone takes "
                f"{least} min, and the whole run up to {ample}"
            )
        return cls(
            board=table.board,
            hardware=hardware,
            site=table.site or next(iter(hardware.sites)),
            needed=boards_needed(plan),
            spares=table.spares,
            minutes=table.booking_min or ample,
            least_minutes=least,
        )
