"""What an authority has ever issued, which the latest directory alone does not show."""

import hashlib
from pathlib import Path
from typing import Literal

from ..model import files
from ..model.directory import Directory
from ..model.document import Document, Hex
from ..model.errors import SphinxnetError


class Proposed(Document):
    """The last proposal that was made or signed in this folder."""

    serial: int
    hash: Hex

    @classmethod
    def of(cls, proposal: Directory) -> "Proposed":
        return cls(serial=proposal.serial, hash=hashlib.sha256(proposal.members_payload).digest())


class Issued(Document):
    version: Literal[1] = 1
    network_id: str
    serial: int
    last_id: int
    retired_keys: tuple[str, ...] = ()
    proposed: Proposed | None = None

    @classmethod
    def first(cls, directory: Directory) -> "Issued":
        return cls(
            network_id=directory.network_id.hex(),
            serial=directory.serial,
            last_id=directory.nodes[-1].id,
        )

    @classmethod
    def read(cls, path: Path, directory: Directory) -> "Issued":
        issued = cls.load(path)
        if issued.network_id != directory.network_id.hex():
            raise SphinxnetError(f"{path} is for another network")
        if issued.serial >= directory.serial:
            return issued
        if len(directory.authority_names) < 2:
            raise SphinxnetError(f"{path} is older than the directory")
        return issued.after(directory, directory)  # the others have signed it

    def save(self, path: Path) -> None:
        files.write(path, self.encode())

    @property
    def next_serial(self) -> int:
        return 1 + max(self.serial, self.proposed.serial if self.proposed else 0)

    def check(self, directory: Directory) -> None:
        retired = set(self.retired_keys)
        for node in directory.nodes:
            if node.public_key.hex() in retired:
                raise SphinxnetError(f"the key of {node.name} has been retired: it needs a new one")

    def proposing(self, proposal: Directory) -> "Issued":
        last_id = max(self.last_id, proposal.nodes[-1].id)
        return self.model_copy(update={"last_id": last_id, "proposed": Proposed.of(proposal)})

    def after(self, old: Directory, new: Directory) -> "Issued":
        gone = {node.public_key for node in old.nodes} - {node.public_key for node in new.nodes}
        # That of the new serial stays, so that an `accept` which was cut off knows it again.
        proposed = self.proposed if self.proposed and self.proposed.serial >= new.serial else None
        return Issued(
            network_id=self.network_id,
            serial=max(self.serial, new.serial),
            last_id=max(self.last_id, new.nodes[-1].id),
            retired_keys=tuple(sorted({*self.retired_keys, *(key.hex() for key in gone)})),
            proposed=proposed,
        )
