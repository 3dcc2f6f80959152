"""Small JSON files of the tools, with errors that say where one is damaged."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainSerializer, ValidationError

from . import files
from .errors import SphinxnetError, brief


def _from_hex(value: object) -> object:
    return bytes.fromhex(value) if isinstance(value, str) else value


Hex = Annotated[bytes, BeforeValidator(_from_hex), PlainSerializer(bytes.hex)]


class Document(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(files.read_text(path))
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            cause = ": ".join([*map(brief, first["loc"]), first["msg"]])
            raise SphinxnetError(f"{path} is damaged, or of an unknown version: {cause}") from None

    def encode(self) -> bytes:
        return f"{self.model_dump_json(indent=2, exclude_none=True)}\n".encode()
