"""Three operators, two of whom have to sign."""

from keys.tools import Operator, run

PLAN = "[nodes]\nclients = 3\nmixes = 3\nservers = 1\n[network]\nround_s = 60\n"
NODES = {"alice": ["mix-1"], "bob": ["mix-2"], "carol": ["mix-3", "server-1"]}


def make(path, name, *nodes):
    words = [word for node in nodes for word in ("--node", node)]
    run("key", "make", path / name, "--plan", path / "net.toml", "--authority", name, *words)
    return Operator(path / name)


def public(*operators):
    return [word for one in operators for word in ("--operator", one.path / "public.json")]
