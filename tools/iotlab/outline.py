"""`--dry-run`: what a run would do, worked out with no account and no network."""

from collections import Counter
from collections.abc import Iterator

from ..lab.run.results import role_label
from ..model.plan import Plan, Study
from .meter import sampling
from .order import Order
from .platform import Options


def outline(study: Study, options: Options) -> Iterator[str]:
    runs = len(study.points) * study.seeds
    if runs > 1:
        yield f"{runs} runs, one after another" + ("" if options.attach else ", each booked anew")
    for point in study.points:
        if point.settings:
            yield "\nWith " + ", ".join(f"{key} = {value}" for key, value in point.settings.items())
        for heading, text in _rows(point.plan, options):
            yield f"{heading:<9}{text}"
    yield "Dry run: the testbed was not contacted."


def _rows(plan: Plan, options: Options) -> Iterator[tuple[str, str]]:
    order, table, traffic = Order.of(plan), plan.iotlab, plan.traffic
    nodes = f"{order.board} nodes ({order.hardware.archi}) at {order.site}"
    if options.attach:
        yield "Attach", f"to experiment {options.attach}, which needs {order.needed} {nodes}"
    else:
        yield "Book", f"{order.needed} + {order.spares} spare {nodes}, for {order.minutes} min"
    if options.image:
        yield "Flash", f"{options.image.path}, built for {options.image.board}"
    elif options.attach:
        yield "Reset", "the nodes, which keep their image"
    else:
        yield "Flash", f"an image of app/ for BOARD={order.hardware.riot_board} (--firmware)"
    roles = Counter(role_label(member.roles) for member in plan.members)
    yield "Roles", ", ".join(f"{count} {role}" for role, count in roles.items())
    if plan.rounds:
        router = options.router.path if options.router else "app/border_router (--router)"
        yield "Router", f"one board gets {router}; gateway, mixes and server run on this machine"
    yield "Radio", f"channel {table.channel}" if table.channel else "the image's channel"
    yield (
        "Traffic",
        f"{traffic.duration_s:g} s, a message per client every {traffic.interval_s:g} s",
    )
    if table.energy:
        period_ms = 1000 * sampling(table.idle_s + traffic.duration_s)[1]
        idle = "" if plan.rounds else f", with {table.idle_s:g} s of idle first"
        yield "Energy", f"a sample every {period_ms:.0f} ms{idle}"
    if table.bench:
        yield "Bench", "`sphinx bench` on each board, after the traffic"
    yield "End", "leave it running" if options.attach or options.keep else "stop the experiment"

    listed = order.hardware.sites.get(order.site, 0)
    if listed < order.needed:
        yield "Note", f"IoT-LAB's documentation lists {listed} {nodes}"
    if plan.radio.model_fields_set:
        yield "Note", "[radio] describes the simulated channel, and has no effect here"
