"""What the rigs' nodes share: a test reads each through its shell."""

import json

from sphinxnet.binding import Host


class ShellHost(Host):
    """A subclass sets `engine` and `lines`."""

    keeps_history = True

    def print(self, line):
        self.lines.append(line)

    def close(self):
        pass

    def ask(self, line):
        """What a command prints."""
        before = len(self.lines)
        self.engine.command(line)
        answer = self.lines[before:]
        del self.lines[before:]
        return "\n".join(answer)

    @property
    def stats(self):
        return json.loads(self.ask("sphinx stats"))

    @property
    def drops(self):
        return {k[5:]: v for k, v in self.stats.items() if k.startswith("drop_") and v}

    def said(self, prefix):
        prefix = f"sphinx: {prefix}"
        return [line.removeprefix(prefix) for line in self.lines if line.startswith(prefix)]

    @property
    def received(self):
        return self.said("message received: ")
