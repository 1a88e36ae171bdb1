"""The base of every request and reply: camelCase in JSON, snake_case in Python."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints
from pydantic.alias_generators import to_camel

# Postgres cannot store a NUL character in text.
Text = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$", max_length=16_384)]


class Model(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True)
