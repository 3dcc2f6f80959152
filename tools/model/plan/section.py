"""What all tables of a plan have in common."""

from pydantic import BaseModel, BeforeValidator, ConfigDict


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
