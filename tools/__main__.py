"""The start of the command `sphinxnet`."""

import signal
import sys


def main() -> None:
    # Before the imports, which take a while: a reload must not kill a node that is starting.
    if sys.argv[1:2] == ["node"]:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
    from . import cli

    cli.main(prog_name="sphinxnet")


if __name__ == "__main__":
    main()
