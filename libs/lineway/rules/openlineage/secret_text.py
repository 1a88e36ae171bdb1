"""Masks secrets in one piece of text: a URL, a connection string, a command, SQL, a stack trace.

Each finder yields the spans to mask, left to right. To keep time linear, a pattern either consumes what it scans
(an unclosed quote runs to the end of the text) or scans a bounded stretch.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from ahocorasick_rs import BytesAhoCorasick

from lineway.rules.openlineage.secret_calls import CALL_HINTS, call_secrets
from lineway.rules.openlineage.secret_commands import COMMAND_HINTS, command_passwords
from lineway.rules.openlineage.secret_names import LONGEST_NAME, STEMS, is_secret_name, may_be_secret

MASK = b"***"
Span = tuple[int, int]
_WINDOW = 1 << 16

_QUOTED = re.compile(
    rb"""(?sx) '{3}(?!')(.*?)(?:'{3}|\Z) | "{3}(?!")(.*?)(?:"{3}|\Z)
    | '((?>[^'\\]++|\\.?|'')*+)'? | "((?>[^"\\]++|\\.?|"")*+)"?
    | \$\$([^$]{1,256}+)\$\$
    | \\++["']((?>[^\\]++|\\++(?!["']))*+)(?:\\++["'])?"""
)
_BRACED = re.compile(rb"\{((?>[^}]++|\}\})*+)\}?")

_URL_AFTER_USER = re.compile(
    rb"""(?x) ://(?<!file://) [^\s/:;?"'\[]{0,256}+ :
    (?! \d{1,5} (?:[;?,\\] | /(?![^\s/?;@]{0,128}+@[\w.-]{1,256}+:\d)) )  # a port
    ((?> [^\s":']++ | :(?!//) | '(?![,)\]}]) )*+)"""
)
_URL_PARAMETER = re.compile(rb"[?;&]\w+=")
_HOST_AND_PORT = re.compile(rb"@[\w.-]++:\d++(?:[/,]|\Z)")
_EVIDENT_HOST = re.compile(rb"@(?:[\w-]++(?>\.[\w-]++)++|localhost)(?:[/,]|\Z)")
_TOKEN_AS_USER = re.compile(rb"https?://([\w-]{20,}+)(?::|:x-oauth-basic|:\*\*\*)?@")
_ORACLE_LOGIN = re.compile(
    rb"""(?ix) (?: \b(?:thin:|oci8?:|oracle://|userid=|(?:sqlplus|sqlldr|expdp|impdp)\ (?:-\w{1,9}\ ){0,3})
                   [\w$\#]{1,128}+/("[^"]{1,128}"|[^\s(]{1,128})@
               | (?<![^\s"'=])[\w$\#]{1,128}+/([^\s/]{1,128})@(?=//|\(|[\w.-]{1,256}+:\d) )"""
)
_SLASH_THEN_AT = re.compile(rb"/[^@\n]{1,130}+@")
_PRIVATE_KEY = re.compile(rb"(?s)-----BEGIN [A-Z ]{0,24}PRIVATE KEY(?: BLOCK)?-----(.*?)(?:-----END |\Z)")
_JWT = re.compile(rb"(?<![\w-])(eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w.-]*+)")
_BEARER = re.compile(rb"(?i)\bbearer +(?:bearer +)?(?![a-z]{1,15}(?![\w~+/=-]))([\w.~+/=-]{6,}+)")
_SIGNED_URL = re.compile(rb"(?i)[?&;](?:sig|signature|x-amz-signature|x-goog-signature|key)=([^\s&;\"']++)")
_BASIC_AUTH_OPTION = re.compile(rb"\bcurl\b[^\n]{0,256}? (?:-u|--user)[ =]?[\"']?[^\s:]{1,128}+:([^\s\"']++)")
# A short `code` is more likely a country's than a credential, and tells two datasets apart.
_CODE_IN_URL = re.compile(rb"[?&](?:code|auth)=(?![A-Za-z_-]{0,15}+(?![^\s&;\"']))([^\s&;\"']{6,}+)")
_WEBHOOK = re.compile(
    rb"""(?x) (?: hooks\.(?:slack|zapier|chime)\.\w++/\w++/ | \.office(?:365)?\.com/webhook\w*+/
    | discord(?:app)?\.com/api/(?:v\d++/)?webhooks/ ) ([\w/@.=-]++)
    | api\.telegram\.org/(?:file/)?bot([\w:%-]++)"""
)
# Databricks, GitHub, GitLab and Slack start their tokens with a mark of their own.
_MARKED_TOKEN = re.compile(
    rb"(?<![\w-])(?:dapi[0-9a-f]{32}(?:-\d)?|gh[ps]_\w{36,}+|github_pat_\w{50,}+"
    rb"|glpat-[\w.-]{20,}+|xox[abp]-[\w-]{20,}+)"
)

_SQL_KEYWORD = re.compile(
    rb"(?i)\b(?:(identified(?:\s++with\s++\w++)?\s++(?:by(?:\s++(?:password|values))?|as))\s++"
    rb"|(?:credentials|password\s++for\s++\S{1,256}+\s*+=)\s*+(?=[\"']))"
)
_OLD_PASSWORD = re.compile(rb"(?i)\s++replace\s++")
_SQL_WORD = re.compile(rb"[^\s;'\"]++")
_ACCOUNT_STATEMENT = re.compile(rb"(?i)\b(?:create|alter|grant)\s")
_QUERY = re.compile(rb"(?i)\b(?:select\s|update\s++\S{1,256}+\s[^;]{0,64}?\bset\s|merge\s+into\s|delete\s+from\s)")

_STEM_TO_END_OF_NAME = re.compile(rb"(?:%s)[\w.-]*+" % b"|".join(map(re.escape, STEMS)))
_NAME = re.compile(rb"[\w.-]*+")
_SEPARATOR = re.compile(
    rb"""(?x) (?P<pair> \\*+["']? (?:,|\r?\n) \s*+ \\*+["']? \w{0,16}?[vV]alue \\*+["']? [ \t]*+ [:=] [ \t]*+ )
    | (?P<element> (?:</name>\s*+<value)?> )
    | (?P<comma> \\*+["']\s*+,\s*+ )
    | (?P<tuple> , )
    | (?:\\*+["']\]?)? [ \t]*+ (?: (?P<colon> :(?!:) ) | (?P<arrow> =>|->(?=\ ) ) | (?P<equals> =(?!=) ) ) [ \t]*+
    | (?P<space> (?:\\*+["'])? \s++ )"""
)
_STRING_PREFIX = re.compile(rb"(?:[NEbru]|(?i:password)\()(?=[\"'])")
_SETTER = re.compile(rb"(?i)(?:option|set|config|conf|put|setproperty|setdefault)\(\s*\\*[\"']\Z")
_NAME_OF_A_PAIR = re.compile(rb"(?i)(?:name|key)\s*[:=]\s*\Z")
_SET_COMMAND = re.compile(
    rb"(?:\b(?:configure|config|variables|secrets?) set|\bgit config|\bsetenv|\bsetx)(?: --\w+)? \Z"
)
_ELEMENT_TEXT = re.compile(rb"([^<]*+)</")
_OPENS_A_GROUP = re.compile(rb"(?i)\{|[\[(]\s*+(?:[\"'{\[(\])\\]|[\w.]++\s*+=|select\s)")
_REST_OF_ARGUMENT = {quote: re.compile(rb"([^%s\n=]{1,256}+)%s(?!\S)" % (quote, quote)) for quote in (b"'", b'"')}
_AUTH_SCHEME = re.compile(rb"(?i)(?>(?:bearer|basic|token) ++)++")
_BEFORE_A_COLUMN = re.compile(
    rb"(?i)(?:\A|[,(]|\b(?:on|and|or|not|where|set|when|then|else|select|having))\s*[\"`@]?\Z"
)
_COLUMN = re.compile(rb"[A-Za-z_]\w*+[.(][\w.(]*+\)*+(?![^\s,;)])")


def _unquoted(stops: bytes, unless: bytes = rb"(?!)") -> re.Pattern[bytes]:
    """Match text up to one of `stops`, or up to the quote that closes the string around it."""
    closing_quote = rb"""["'](?![^\s,;)\]}])"""
    return re.compile(rb"""(?>[^%s"'\\]++|(?!%s)["']|\\++(?!%s)|%s)*+""" % (stops, *[closing_quote] * 2, unless))


# What ends an unquoted value depends on what came before its name.
_IN_QUERY_STRING = _unquoted(rb"&\s", unless=rb"&(?![\w.-]++=)")
_IN_LIST = _unquoted(rb",)\s", unless=rb",(?![\w.-]++=)|\)(?![,/(])")
_BARE_WORD = _unquoted(rb";&\s", unless=rb"[;&](?![\w. -]{1,64}+=)")
_BARE_VALUE = {
    b";": _unquoted(rb";\r\n", unless=rb";(?=\S)(?![\w. -]{1,64}+=)"),
    b"?": _IN_QUERY_STRING,
    b"&": _IN_QUERY_STRING,
    b",": _IN_LIST,
    b"(": _IN_LIST,
    b"/": _IN_LIST,
}


def scrub_text(text: bytes) -> bytes:
    """Masking can change how the rest reads, so repeat until nothing changes; text that never settles is all masked."""
    for _ in range(4):
        before = text
        found = _hints_in(text)
        for hints, finder in _FINDERS:
            if not found.isdisjoint(hints):
                text = replace_spans(text, ((start, end, MASK) for start, end in finder(text)))
        if text == before:
            return text
    return MASK


def lowered_windows(text: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield the text in lower case, in overlapping pieces with their offsets. This bounds a search's list of hits."""
    for start in range(0, len(text), _WINDOW):
        yield start, text[start : start + _WINDOW + _LONGEST_HINT].lower()


def _hints_in(text: bytes) -> set[bytes]:
    hits = (_HINT_SEARCH.find_matches_as_indexes(window, overlapping=True) for _, window in lowered_windows(text))
    return {_ALL_HINTS[pattern] for each in hits for pattern, _, _ in each}


def replace_spans(text: bytes, edits: Iterable[tuple[int, int, bytes]]) -> bytes:
    """Apply (start, end, replacement) edits given in order of start, passing over any that overlap an earlier one."""
    result, done = bytearray(), 0
    for start, end, replacement in edits:
        if start >= done:
            result += text[done:start] + replacement
            done = end
    return bytes(result) + text[done:] if done else text


def _inner(match: re.Match[bytes]) -> Span:
    return match.span(match.lastindex or 0)


def _matches_of(pattern: re.Pattern[bytes]) -> Callable[[bytes], Iterator[Span]]:
    return lambda text: map(_inner, pattern.finditer(text))


def _url_passwords(text: bytes) -> Iterator[Span]:
    for match in _URL_AFTER_USER.finditer(text):
        start, end = match.span(1)
        if (first_at := text.find(b"@", start, end)) < 0:
            continue
        # A password may hold `@`, and so may the path and the parameters that follow the host.
        if parameter := _URL_PARAMETER.search(text, first_at, end):
            end = parameter.start()
        host = _HOST_AND_PORT.search(text, first_at, end) or _EVIDENT_HOST.search(text, first_at, end)
        end = host.start() if host else text.rfind(b"@", start, end)
        if end > start:
            yield start, end


def _oracle_passwords(text: bytes) -> Iterator[Span]:
    if _SLASH_THEN_AT.search(text):  # This test is far quicker, and seldom true.
        yield from map(_inner, _ORACLE_LOGIN.finditer(text))


def _sql_passwords(text: bytes) -> Iterator[Span]:
    # Prose says "identified by" too, so an unquoted word counts only in SQL about accounts.
    about_accounts = _ACCOUNT_STATEMENT.search(text)
    position = 0
    while keyword := (position and _OLD_PASSWORD.match(text, position)) or _SQL_KEYWORD.search(text, position):
        position = keyword.end()
        if value := _QUOTED.match(text, position) or (about_accounts and _SQL_WORD.match(text, position)):
            position = value.end()
            yield _inner(value)


def _named_values(text: bytes) -> Iterator[Span]:
    query, lower = _QUERY.search(text), text.lower()
    position = counted = quotes = 0
    while stem := _STEM_TO_END_OF_NAME.search(lower, position):
        backwards = _NAME.match(text[max(stem.start() - LONGEST_NAME, position) : stem.start()][::-1])
        name = _NAME.match(text, stem.start() - (backwards.end() if backwards else 0))
        position = stem.end()
        if not name or not is_secret_name(name[0]) or not (separator := _SEPARATOR.match(text, position)):
            continue
        quotes += text.count(b"'", counted, position)
        counted = position
        in_query = query is not None and query.start() < name.start() and quotes % 2 == 0
        if span := _value_after(text, name, separator, in_query=in_query):
            quotes += text.count(b"'", position, span[0])
            position = counted = span[1]
            if may_be_secret(text[span[0] : span[1]], name[0], in_query):
                yield span


def _value_after(text: bytes, name: re.Match[bytes], separator: re.Match[bytes], *, in_query: bool) -> Span | None:
    """Return where a secret name's value is, or None if the name is a column's or a directory's."""
    kind, start = separator.lastgroup, separator.end()
    before = text[max(name.start() - 32, 0) : name.start()]
    opener = before.rstrip(b" ")[-1:] if before.rstrip(b" ").endswith(b";") else before[-1:]
    is_flag = name[0].startswith(b"-") or _SET_COMMAND.search(before) is not None
    is_property = name[0].startswith((b"spark.", b"fs."))
    if opener == b"/" and b"teradata:" not in text[max(name.start() - 256, 0) : name.start()]:
        return None
    if kind == "pair" and opener not in (b"'", b'"') and not _NAME_OF_A_PAIR.search(before):
        return None
    if kind == "comma" and not (is_flag or is_property or _SETTER.search(before)):
        return None
    if kind == "space" and separator[0].strip() and opener not in (b"'", b'"'):
        return None  # The quote closes a longer string.

    if kind == "element":
        element = opener in (b"<", b">") and _ELEMENT_TEXT.match(text, start)
        return _inner(element) if element else None
    if kind == "tuple":  # Scala prints a setting as (name,value).
        return _bare_value(text, start, opener) if is_property and opener == b"(" else None

    prefix = _STRING_PREFIX.match(text, start)
    quoted = _QUOTED.match(text, prefix.end() if prefix else start)
    # In a connection string, a quote that never closes is part of the password.
    if quoted and not (opener == b";" and _inner(quoted)[1] == len(text)):
        is_alias = in_query and kind == "space" and quoted[0].startswith(b'"') and opener != b"("
        is_qualifier = text[quoted.end() : quoted.end() + 2] == b'."'
        return (start, start) if is_qualifier or (is_alias and b"options" not in before.lower()) else _inner(quoted)
    if kind == "equals" and (braced := _BRACED.match(text, start)):
        return _inner(braced) if may_be_secret(braced[0]) else (start, start)

    if kind == "comma" or _OPENS_A_GROUP.match(text, start):
        return None
    if kind == "pair":
        return _bare_value(text, start, b",")
    if opener in _REST_OF_ARGUMENT and separator[0] == b"=" and (rest := _REST_OF_ARGUMENT[opener].match(text, start)):
        return _inner(rest)
    if kind == "space" and (not (is_flag or is_property) or text.startswith(b"--", start)):
        return None
    if kind == "colon" and separator[0] == b":":
        return None  # This is struct<token:string>, or an ARN.
    if not (is_flag or is_property or opener in (b";", b"?", b"&")):
        if in_query and _BEFORE_A_COLUMN.search(before):
            return None
        column = _COLUMN.match(text, start)
        if column and (separator[0] != b"=" or column[0].rstrip(b")").endswith(b"." + name[0].rpartition(b".")[2])):
            return None
    return _bare_value(text, start, opener)


def _bare_value(text: bytes, start: int, opener: bytes) -> Span:
    if scheme := _AUTH_SCHEME.match(text, start):
        start = scheme.end()
    value = _BARE_VALUE.get(opener, _BARE_WORD).match(text, start)
    trailing = b"; " if opener in (b";", b"?", b"&") else b",;)]}"
    return start, start + (len(value[0].rstrip(trailing)) if value else 0)


_FINDERS: tuple[tuple[tuple[bytes, ...], Callable[[bytes], Iterator[Span]]], ...] = (
    ((b"private key",), _matches_of(_PRIVATE_KEY)),
    ((b"@",), _url_passwords),
    ((b"@",), _matches_of(_TOKEN_AS_USER)),
    ((b"@",), _oracle_passwords),
    ((b"identified", b"credentials", b"password for"), _sql_passwords),
    (STEMS, _named_values),
    ((b"sig=", b"signature=", b"key="), _matches_of(_SIGNED_URL)),
    ((b"bearer ",), _matches_of(_BEARER)),
    ((b"eyj",), _matches_of(_JWT)),
    ((b"curl ",), _matches_of(_BASIC_AUTH_OPTION)),
    ((b"code=", b"auth="), _matches_of(_CODE_IN_URL)),
    ((b"hooks.", b"webhook", b"telegram"), _matches_of(_WEBHOOK)),
    ((b"dapi", b"ghp_", b"ghs_", b"_pat", b"glpat", b"xox"), _matches_of(_MARKED_TOKEN)),
    (COMMAND_HINTS, command_passwords),
    (CALL_HINTS, call_secrets),
)
_ALL_HINTS = sorted({hint for hints, _ in _FINDERS for hint in hints})
_HINT_SEARCH = BytesAhoCorasick(_ALL_HINTS)
_LONGEST_HINT = max(map(len, _ALL_HINTS))
# Text that holds none of these, in lower case, holds no secret. A hint that contains another would add nothing.
HINTS = [hint for hint in _ALL_HINTS if not any(other in hint and other != hint for other in _ALL_HINTS)]
