"""Applications for the game. Each is booted with the time, and gives the messages of a tick."""


def readings(size=24):
    """A reading shows the notice, and whether it was taken at about its round's time."""

    def tick(now, number, notice):
        return [f"{number} {notice.decode()} {-1.1 < now - number < 3.3}".ljust(size).encode()]

    return lambda _: tick


def bursts(every=8, count=8, size=128):
    def tick(now, number, notice):
        texts = (f"{number} {n} {notice.decode()}" for n in range(count * (number % every == 0)))
        return [text.ljust(size).encode() for text in texts]

    return lambda _: tick


def together(*applications):
    def boot(now):
        ticks = [application(now) for application in applications]
        return lambda *arguments: [data for tick in ticks for data in tick(*arguments)]

    return boot


def events(*times):
    """Each tick reports those since the last, or since the boot."""

    def boot(polled):
        def tick(now, number, notice):
            nonlocal polled
            since, polled = polled, now
            return [b"event at %.1f" % time for time in times if since < time <= now]

        return tick

    return boot


def confirmations():
    """The first tick under a new notice says so."""

    def boot(_):
        known = None

        def tick(now, number, notice):
            nonlocal known
            before, known = known, notice
            return [b"has " + notice] * (before not in (None, notice))

        return tick

    return boot
