"""Before Python 3.11.5, as on Debian 12, `(?:...)*+` keeps what its last, failed round matched (CPython gh-106052).

`(?>...)*+` means the same, and is right in every version.
"""

import subprocess
import sys

# This runs in a process of its own, so that it sees every pattern being compiled.
WATCHING = """
import importlib, pathlib, re, sys

def check(node, pattern):
    if isinstance(node, tuple) and node[:1] == (re._parser.POSSESSIVE_REPEAT,):
        kinds = [str(kind) for kind, _ in node[1][2]]
        if kinds not in (["ATOMIC_GROUP"], ["IN"], ["ANY"], ["LITERAL"], ["NOT_LITERAL"]):
            print(pattern)
    for child in node if isinstance(node, tuple | list | re._parser.SubPattern) else ():
        check(child, pattern)

def watching(pattern, flags=0, compile=re.compile):
    if sys._getframe(1).f_globals["__name__"].startswith("lineway"):
        check(re._parser.parse(pattern, flags), pattern)
        print("compiled", file=sys.stderr)
    return compile(pattern, flags)

re.compile = watching
for root in map(pathlib.Path, importlib.import_module("lineway").__path__):
    for file in root.rglob("*.py"):
        if re.search(r"\\)([*+?]|\\{[\\d,]+\\})\\+", file.read_text()):
            importlib.import_module(".".join(file.relative_to(root.parent).with_suffix("").parts))
from lineway.rules.sql import dialects, tokens
for dialect in dialects.DIALECTS:
    tokens.token_pattern(dialect)
"""


def test_a_group_that_repeats_possessively_is_atomic():
    done = subprocess.run([sys.executable, "-c", WATCHING], capture_output=True, text=True, check=True)
    assert done.stderr.count("compiled") > 50
    assert done.stdout == ""
