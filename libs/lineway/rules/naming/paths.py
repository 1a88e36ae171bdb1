"""Partition folders and part files only say which slice of a dataset was touched, so its path leaves them out."""

import re

_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_TIME = r"(?:(?:[T _-]|%20)\d\d[\d:.+TZ%A-]*+)?"
_DATE = rf"{_YEAR}(?:-{_MONTH}-{_DAY}|_{_MONTH}_{_DAY}|{_MONTH}{_DAY}){_TIME}"
_VALUE = rf"{_DATE}|{_YEAR}-{_MONTH}|-?\d++(?:\.\d++)?|__HIVE_DEFAULT_PARTITION__"
_PARTITION = re.compile(rf"/(?:{_YEAR}/{_MONTH}/{_DAY}|{_DATE}|[^/=]++=(?:{_VALUE}))(?=/|\Z)|/part-[^/]*+\Z")


def dataset_path(path: str) -> str:
    """The result is empty for the root. Otherwise it has one leading slash and no trailing one."""
    return _PARTITION.sub("", "".join(f"/{segment}" for segment in path.split("/") if segment))
