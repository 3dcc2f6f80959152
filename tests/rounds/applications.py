"""What the sensors of a test send, and what the server makes of it."""

from collections import Counter

from support.rounds import START_S


class Readings:
    """Each sensor sends one in every tick: its name and the round's number, padded to `size`."""

    def __init__(self, rig, size=24):
        self._rig, self._size = rig, size
        self.results = {}
        """For each reading, the list that gets its result."""
        rig.each_tick(self._send)

    def _send(self, sensor, start):
        text = f"{sensor.name} {(start - START_S) // self._rig.params.round_s}".ljust(self._size)
        self.results[text] = self._rig.send(text.encode(), sensor.name)

    def resume(self, sensor):
        """In a sensor that has been booted again."""
        self._rig.each_tick(self._send, [sensor])

    def end(self, rounds=3):
        """Send no more, and let what is under way come to its result."""
        self._rig.each_tick(lambda *_: None)
        self._rig.rounds(rounds)
        assert all(len(results) == 1 for results in self.results.values())

    def missing(self, received=None):
        """The numbers of the rounds with a reading that has not arrived. None has arrived twice."""
        arrived = Counter(self._rig["server-1"].received if received is None else received)
        assert all(arrived[text] <= 1 for text in self.results)
        return sorted({int(text.split()[1]) for text in self.results if text not in arrived})

    def all_acknowledged(self):
        return all(result.acknowledged for (result,) in self.results.values())


def number(rig):
    """Of the current round."""
    return (rig.round - START_S) // rig.params.round_s


def outcomes(*results):
    return [[result.acknowledged for result in each] for each in results]


def flows(rig, rounds=4):
    """Whether all that is sent from now on arrives once, and is acknowledged."""
    readings = Readings(rig)
    rig.rounds(rounds)
    readings.end()
    return bool(readings.results) and readings.all_acknowledged() and not readings.missing()
