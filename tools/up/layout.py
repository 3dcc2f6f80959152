"""Which of a folder's nodes run as what, and by which way they reach each other."""

from dataclasses import dataclass

from ..model.directory import Directory, Entry, Role
from ..model.errors import SphinxnetError
from ..model.folder import Folder
from ..node.switch import Detour, Switch, is_loopback
from ..ports import free_base_port


@dataclass(frozen=True)
class Layout:
    linux: list[Entry]
    boards: list[Entry]
    keyless: list[Entry]
    """The folder does not have their keys, so they are not started."""
    detour: Detour

    @classmethod
    def of(cls, folder: Folder, directory: Directory, *, native: bool, routed: bool) -> "Layout":
        """No traffic leaves the machine: an address that is not loopback gets a stand-in."""
        boards = _on_a_radio(directory) if native else []
        others = [node for node in directory.nodes if node not in boards]
        if native and not directory.rounds:
            _check_continuous(boards, others, routed)

        # With a border router, the command has a network namespace, and there any address.
        by_udp = [node for node in others if node not in directory.cascade and node.endpoint.port]
        switched = not routed and (native or not all(map(is_loopback, by_udp)))
        moved = [node for node in directory.cascade if not is_loopback(node)]
        if routed and directory.rounds:
            moved += [node for node in by_udp if node.endpoint.ip.is_link_local]
        base = free_base_port(len(moved))
        ports = {node.name: base + number for number, node in enumerate(moved, 1)}

        keyless = [node for node in directory.nodes if not folder.has_key(node)]
        for node in keyless:
            # One that listens on loopback may be running beside this command.
            beside = is_loopback(node) and not routed and not (switched and node in by_udp)
            if node.roles != Role.CLIENT and not beside:
                raise SphinxnetError(
                    f"there is no {folder.key_file(node)}, so {node.name} cannot run here"
                )
        return cls(
            linux=[node for node in others if node not in keyless],
            boards=[node for node in boards if node not in keyless],
            keyless=keyless,
            detour=Detour(Switch() if switched else None, ports, confined=not routed),
        )


def _check_continuous(boards: list[Entry], others: list[Entry], routed: bool) -> None:
    if not boards:
        raise SphinxnetError(
            "--firmware: no node of this network has the address of a board. Make it without "
            "--base-port"
        )
    if others and not routed:
        raise SphinxnetError(
            f"{others[0].name} is not on the boards' radio, so they need a border router: build "
            "app/border_router, and give it with --router"
        )


def _on_a_radio(directory: Directory) -> list[Entry]:
    """The sensors of rounds. Otherwise the nodes in the IPv6 subnet of a client."""
    clients = directory.having(Role.CLIENT)
    if directory.rounds:
        return clients
    subnets = {
        client.endpoint.address[:8]
        for client in clients
        if client.endpoint.ip.version == 6 and not is_loopback(client)
    }
    return [node for node in directory.nodes if node.endpoint.address[:8] in subnets]
