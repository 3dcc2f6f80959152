"""What an authority has ever issued, which the latest directory alone does not show."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from ..model import files
from ..model.directory import Directory
from ..model.errors import SphinxnetError


class Issued(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    version: Literal[1] = 1
    network_id: str
    serial: int
    last_id: int
    retired_keys: tuple[str, ...] = ()

    @classmethod
    def first(cls, directory: Directory) -> "Issued":
        return cls(
            network_id=directory.network_id.hex(),
            serial=directory.serial,
            last_id=directory.nodes[-1].id,
        )

    @classmethod
    def read(cls, path: Path, directory: Directory) -> "Issued":
        try:
            issued = cls.model_validate_json(files.read_text(path))
        except ValidationError as error:
            first = error.errors()[0]
            cause = ": ".join([*map(repr, first["loc"]), first["msg"]])
            raise SphinxnetError(f"{path} is damaged, or of an unknown version: {cause}") from error
        if issued.network_id != directory.network_id.hex():
            raise SphinxnetError(f"{path} is for another network")
        if issued.serial < directory.serial:
            raise SphinxnetError(f"{path} is older than the directory")
        return issued

    def save(self, path: Path) -> None:
        files.write(path, f"{self.model_dump_json(indent=2)}\n".encode())

    def check(self, directory: Directory) -> None:
        retired = set(self.retired_keys)
        for node in directory.nodes:
            if node.public_key.hex() in retired:
                raise SphinxnetError(f"the key of {node.name} has been retired: it needs a new one")

    def after(self, old: Directory, new: Directory) -> "Issued":
        gone = {node.public_key for node in old.nodes} - {node.public_key for node in new.nodes}
        return Issued(
            network_id=self.network_id,
            serial=new.serial,
            last_id=max(self.last_id, new.nodes[-1].id),
            retired_keys=tuple(sorted({*self.retired_keys, *(key.hex() for key in gone)})),
        )
