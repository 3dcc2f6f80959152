"""What all tables of a plan have in common."""

import itertools
from typing import Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

_KEYS_MAX = 64


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _cut_short(cls, table: Any) -> Any:
        """No table has that many keys, so it is refused anyway, without an error for each."""
        is_long = isinstance(table, dict) and len(table) > _KEYS_MAX
        return dict(itertools.islice(table.items(), _KEYS_MAX)) if is_long else table


AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
