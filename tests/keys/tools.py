"""The command line, as an operator uses it on one folder."""

import cbor2
from click.testing import CliRunner
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.hashes import SHA256

from sphinxnet.cli import main
from sphinxnet.keygen import AuthorityFolder

SUITES = ["x25519", "p256"]


def run(*words, fails=None, input=None):
    """Returns what it printed, having checked for success or for the cause `fails`."""
    result = CliRunner().invoke(main, [str(word) for word in words], input, catch_exceptions=False)
    assert bool(result.exit_code) == bool(fails), result.output
    assert (fails or "") in result.stderr
    return result.output


def listed(**extra):
    """A plan's [[nodes]], with more lines for some nodes: listed(mix_1="port = 5")."""
    names = ["client-1", "mix-1", "mix-2", "server-1"]
    return "".join(
        f'[[nodes]]\nname = "{n}"\nroles = ["{n[:-2]}"]\n{extra.get(n.replace("-", "_"), "")}\n'
        for n in names
    )


def version_1(directory, key, edit=lambda payload: payload):
    """As earlier releases wrote it."""
    rows = [node.row()[:6] for node in directory.nodes]
    body = [1, directory.network_id, directory.serial, directory.params.row()[:13], rows]
    header, payload = cbor2.dumps({1: -7}), edit(cbor2.dumps(body))
    der = key.sign(cbor2.dumps(["Signature1", header, b"", payload]), ec.ECDSA(SHA256()))
    signature = b"".join(part.to_bytes(32) for part in utils.decode_dss_signature(der))
    return cbor2.dumps(cbor2.CBORTag(18, [header, {}, payload, signature]))


class Operator:
    def __init__(self, path):
        self.path, self.folder = path, AuthorityFolder(path)

    def keygen(
        self,
        *options,
        nodes="[nodes]\nclients = 1\nmixes = 3\nservers = 1\n",
        suite="x25519",
        network="",
        fails=None,
    ):
        plan = self.path.with_suffix(".toml")
        if "round_s" not in network and "routing" not in network:
            network = f'routing = "free"\n{network}'
        plan.write_text(f'{nodes}[network]\nsuite = "{suite}"\n{network}')
        return run("keygen", plan, "--out", self.path, *options, fails=fails)

    def __call__(self, verb, *words, fails=None, input=None):
        """Run `sphinxnet directory`. A refusal must leave every file as it was."""
        before = self.files()
        output = run("directory", verb, self.path, *words, fails=fails, input=input)
        assert not fails or self.files() == before
        return output

    def files(self):
        paths = [path for path in self.path.rglob("*") if path.is_file()]
        return {str(path.relative_to(self.path)): path.read_bytes() for path in paths}

    def node(self, name):
        return self.folder.directory().find(name)

    def sign(self, directory):
        return directory.sign(self.folder.signing_key())
