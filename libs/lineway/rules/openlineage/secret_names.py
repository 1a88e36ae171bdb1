"""Decides which names of properties, variables and parameters announce a secret."""

import re
from functools import lru_cache

# Every secret name holds one of these, in lower case.
STEMS = (
    *(b"pass", b"pwd", b"psw", b"secret", b"token", b"key", b"cred", b"authoriz", b"cookie", b"user.info", b"webhook"),
    *(b".sas", b"_sas", b"_pat", b"-pat", b"_pw", b"-pw", b".pw", b"_dsn", b".dsn"),
)
LONGEST_NAME = 256

_NAME = re.compile(rb"[\w.-]+(?: [\w.-]+){0,2}")
_WORD = re.compile(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ANYWHERE = re.compile(
    rb"(?:password|passwd|passphrase|secret|_pwd|_sas|_(?:access|account|api|app|application|auth|client|consumer"
    rb"|decryption|encryption|fernet|license|master|private|pvt|secret|shared|signing|ssh|storage|subscription)_?key)s?_"
)
_AT_THE_END = re.compile(
    rb"(?:token|pwd|_pass|_creds|_credentials?|_authorization|_cookie|_keyfile_(?:dict|json)|_access_key_id|_user_info"
    rb"|_pat|_pw|_psw|_pswd|_passcode|_dsn|_webhook(?:_url)?)(?:_value|_json|_base)?_$"
)
# `password_file` and `secret.provider` say where a secret is or how it is used.
_ABOUT_A_SECRET = re.compile(
    rb"_(?:arn|at|backend|class|col|columns?|count|date|dir|enabled|endpoint|expiry|field|file|format|header|id|length"
    rb"|location|method|mode|names?|path|policy|prefix|provider|ref|regex|required|scope|table|timeout|ttl|type|ur[il]"
    rb"|version)_$"
)
_KEY_OF_DATA = re.compile(
    rb"_(?:bucket|business|cache|cluster|dest|dist|foreign|group|hash|input|join|merge|message|object|output|partition"
    rb"|primary|public|range|record|routing|row|s|shard|sort|source|surrogate|unique"
    rb"|date|time|day|week|month|quarter|year|period|dim|natural)_key_$"
)
# Any other name that ends in `key` may be a warehouse's column, such as CUSTOMER_KEY or account_key.
_KEY_OF_A_SERVICE = re.compile(rb"(?i)access|api|auth|crypt|fernet|licen|master|pass|priv|secret|shared|sign|ssh|token")
_NUMBER_OR_DATE = re.compile(rb"-?\d{1,12}|\d{4}-\d\d-\d\d(?:[ T][\d:.]{5,15})?")
_SHORTEST_KEY_IN_A_QUERY = 16
# Flags, column types, placeholders and what is masked already are no secrets.
_NO_SECRET = re.compile(
    rb"(?i)\**|true|false|null|none|\?|%s|\$\{[\w.]+\}|\{\{[\w. ]+\}\}"
    rb"|string|text|binary|boolean|(?:big)?int|integer|long|double|(?:var)?char(?:\(\d+\)?)?"
)


def is_secret_name(name: bytes) -> bool:
    """Return true for `PGPASSWORD`, `fs.s3a.secret.key` or `apiKey`; false for `partition_key` or `token_count`."""
    return len(name) <= LONGEST_NAME and _is_secret_name(name)


@lru_cache(maxsize=4096)
def _is_secret_name(name: bytes) -> bool:
    if not any(map(name.lower().__contains__, STEMS)) or not _NAME.fullmatch(name):
        return False
    words = b"_%s_" % b"_".join(_WORD.findall(name)).lower()
    if _AT_THE_END.search(words):
        return True
    if _ABOUT_A_SECRET.search(words):
        return False
    if name.isupper() and (b"_TOKEN_" in name or name.endswith(b"_KEY")):
        return not _KEY_OF_DATA.search(words)
    return _ANYWHERE.search(words) is not None


def may_be_secret(value: bytes, name: bytes = b"", in_query: bool = False) -> bool:
    """Return whether the value that a secret name is given could be a secret. `in_query` says that it is in SQL."""
    may_be_column = name[-3:].lower() == b"key" and not _KEY_OF_A_SERVICE.search(name)
    if may_be_column and (_NUMBER_OR_DATE.fullmatch(value) or (in_query and len(value) < _SHORTEST_KEY_IN_A_QUERY)):
        return False
    return _NO_SECRET.fullmatch(value) is None
