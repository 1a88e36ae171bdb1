"""Partitions, part files and dates only say which slice of a dataset was touched, so its path leaves them out."""

import re

_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_TIME = r"(?:(?:[T _-]|%20)\d\d[\d:.+TZ%A-]*+)?"
_DATE = rf"{_YEAR}(?:-{_MONTH}-{_DAY}|_{_MONTH}_{_DAY}|{_MONTH}{_DAY}){_TIME}"
_VALUE = rf"{_DATE}|{_YEAR}-{_MONTH}|-?\d++(?:\.\d++)?|__HIVE_DEFAULT_PARTITION__"
_PARTITION = re.compile(rf"/(?:{_YEAR}/{_MONTH}/{_DAY}|{_DATE}|[^/=]++=(?:{_VALUE}))(?=/|\Z)|/part-[^/]*+\Z")
# Hadoop, Hive and Spark write into these folders, and then move the files up into the dataset.
_STAGING = re.compile(r"(?<=[^/])/(?:_temporary(?:/\d.*)?|\.(?:hive|spark)-staging[_-].*)\Z", re.DOTALL)
_CLOCK = r"(?:[T_ .-]|%20)?(?:[01]\d|2[0-3])(?:(?:[:_.-]|%3A)?[0-5]\d){0,2}(?:[._]?\d{3,9})?(?:Z|\+\d\d:?\d\d)?"
_UNIX_TIME = r"1[6-9]\d{8}(?:\d{3})?"  # These are seconds or milliseconds, from 2020 to 2033.
_MOMENT = re.compile(rf"(?<!\d)(?:{_YEAR}([_.-]?){_MONTH}\1{_DAY}(?:{_CLOCK})?|{_UNIX_TIME})(?![^\W_])")
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z\d]{0,9}\Z")


def dataset_path(path: str) -> str:
    """The result is empty for the root. Otherwise it has one leading slash and no trailing one."""
    whole = "".join(f"/{segment}" for segment in path.split("/") if segment)
    return series_path(_PARTITION.sub("", _STAGING.sub("", whole)))


def series_path(path: str) -> str:
    """Files whose names differ only in a date or time are one series, such as `orders_*.csv`."""
    folder, slash, file = path.rpartition("/")
    return folder + slash + _MOMENT.sub("*", file) if _EXTENSION.search(file) else path
