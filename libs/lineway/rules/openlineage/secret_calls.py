"""Finds secrets that SQL functions take by position: cipher keys, and the logins of ClickHouse's table functions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, takewhile

CALL_HINTS = (
    *(b"crypt", b"hmac", b"s3(", b"gcs(", b"cluster(", b"queue(", b"iceberg(", b"lake(", b"hudi("),
    *(b"sql(", b"mongodb(", b"remote(", b"secure(", b"storage("),
)

_CALL = re.compile(
    rb"""(?ix) \b(?: (?P<cipher> \w{0,16}?(?:encrypt|decrypt|hmac)\w{0,16}+ ) \s{0,8}+
    | (?P<bucket> (?:s3|gcs|iceberg|icebergs3|deltalake|hudi)(?:cluster|queue)? )
    | (?P<server> (?:materialized)?(?:mysql|postgresql) | mongodb | remote(?:secure)? | azureblobstorage ) ) \("""
)
_TOKEN = re.compile(rb"""(?s)'((?>[^'\\]++|\\.?|'')*+)'?|"((?>[^"\\]++|\\.?)*+)"?|[(),]""")
_IDENTIFIER = re.compile(rb"[A-Za-z_]\w*+")
_CIPHER_OPTION = re.compile(
    rb"(?i)(?:aes|bf|sha|md5|utf)(?:[-/_:]?(?:\d{1,3}|[a-z]{3}|pkcs|none)){0,4}|gcm|cbc|ecb|pkcs|none|default|hex|base64"
    rb"|(?:cipher|compress)-algo=.*"
)
# In a plan, and in the name of a column with no alias, Spark prints literals without quotes. The bare mode shows that.
_BARE_KEY = re.compile(rb"(?s) (.{1,100}?), (?i:GCM|ECB|CBC), (?i:DEFAULT|NONE|PKCS)\b")
_FILE_FORMAT = re.compile(
    rb"(?:CSV|TSV|TabSeparated|JSON|Parquet|Avro|Arrow|RowBinary|LineAs|Raw)[A-Za-z]*+|ORC|Native|Values|One|auto"
)
_CREATE_DATABASE = re.compile(rb"(?i)\bcreate\s++database\b")

Literal = re.Match[bytes]


@dataclass
class _Call:
    """A call of a known function, with the string literals in each of its arguments."""

    name: re.Match[bytes]
    arguments: list[list[Literal]] = field(default_factory=lambda: [[]])
    open_brackets: int = 1
    bare_key: re.Match[bytes] | None = None


def call_secrets(text: bytes) -> Iterator[tuple[int, int]]:
    """Yield the span of each literal that a known function takes as a key or a password."""
    position = 0
    while name := _CALL.search(text, position):
        calls, position = _read_calls(name)
        secrets = (each for call in calls for each in _SECRETS_OF[call.name.lastgroup or ""](call) if _text(each))
        yield from sorted(each.span(each.lastindex or 0) for each in secrets)


def _read_calls(name: re.Match[bytes]) -> tuple[list[_Call], int]:
    """Return this call, the known calls nested in it, and where it ends. Each byte is read once."""
    text, calls = name.string, [_Call(name)]
    unclosed, position = calls.copy(), name.end()
    while unclosed and (token := _TOKEN.search(text, position)):
        call = unclosed[-1]
        if token.lastindex:
            call.arguments[-1].append(token)
        elif token[0] == b"(" and (nested := _CALL.search(text, position, token.end())):
            calls.append(_Call(nested))
            unclosed.append(calls[-1])
        elif token[0] == b"(":
            call.open_brackets += 1
        elif token[0] == b")":
            call.open_brackets -= 1
            if not call.open_brackets:
                unclosed.pop()
        elif call.open_brackets == 1:
            if call.name["cipher"] and len(call.arguments) == 1 and (key := _BARE_KEY.match(text, token.end())):
                call.bare_key, position = key, key.end()  # The key may hold quotes, commas and brackets.
                continue
            call.arguments.append([])
        position = token.end()
    return calls, position


def _cipher_keys(call: _Call) -> list[Literal]:
    """The data comes first and the key after it, except in SQL Server's EncryptByPassPhrase."""
    if call.bare_key:
        return [call.bare_key]
    arguments = call.arguments[:1] if b"phrase" in call.name[0].lower() else call.arguments[1:]
    return [each for each in chain(*arguments) if not (_CIPHER_OPTION.fullmatch(_text(each)) or _is_column(each))]


def _bucket_keys(call: _Call) -> list[Literal]:
    """A key's id, its secret and a session token stand between the URL and the file format."""
    after_url = call.arguments[2 if b"cluster" in call.name[0].lower() else 1 :]
    plain = (argument[0] for argument in after_url if len(argument) == 1)
    return list(takewhile(lambda each: not _FILE_FORMAT.fullmatch(_text(each)), plain))[1:3]


def _server_password(call: _Call) -> list[Literal]:
    """The password follows the host, database, table and user. The table may be missing, or joined to its database."""
    arguments, text, start = call.arguments, call.name.string, call.name.start()
    if len(arguments) < 4:
        return []
    if call.name[0].lower().startswith(b"remote") and len(arguments) == 5 and not arguments[4]:
        return arguments[3]  # The fifth argument is a sharding key.
    has_table = len(arguments) > 4 and not _CREATE_DATABASE.search(text, max(start - 256, 0), start)
    return arguments[4 if has_table else 3]


def _text(literal: Literal) -> bytes:
    return literal[literal.lastindex or 0]


def _is_column(literal: Literal) -> bool:
    """Most dialects put a column's name in double quotes, while PySpark writes a constant as lit("...")."""
    is_constant = literal.string.endswith(b"lit(", 0, literal.start())
    return literal[0].startswith(b'"') and not is_constant and _IDENTIFIER.fullmatch(_text(literal)) is not None


_SECRETS_OF = {"cipher": _cipher_keys, "bucket": _bucket_keys, "server": _server_password}
