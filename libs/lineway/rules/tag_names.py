"""Checks a tag's name as a person gives it."""

from typing import Annotated

from pydantic import AfterValidator, StringConstraints

from lineway.base.models import Text
from lineway.rules.lineage.tags import MAX_TAG_LENGTH, tag_name


def _named(text: str) -> str:
    if not (tag := tag_name(text)) or tag.startswith(":"):
        raise ValueError("a tag is a name, such as `pii`, or a name and a value, such as `pii:email`")
    return tag


TagName = Annotated[Text, StringConstraints(max_length=MAX_TAG_LENGTH), AfterValidator(_named)]
