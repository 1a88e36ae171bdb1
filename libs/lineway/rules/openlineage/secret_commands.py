"""Finds the passwords that programs take after a one-letter option, which means something else to other programs."""

import re
from collections.abc import Iterator

# Each program has the options that a password follows. `login` stands for `docker login`, `az login` and the like.
_OPTIONS = {
    program: options.split()
    for options, programs in {
        b"-p": b"beeline sqlline cqlsh hdbsql cypher-shell login mongo mongosh mongodump mongoexport mongoimport",
        b"-P": b"sqlcmd bcp isql osql tsql",
        b"-p -P": b"sshpass",
        b"-pw": b"nzsql nzload plink pscp",
        b"-w": b"vsql ldapsearch",
        b"-a": b"redis-cli",
    }.items()
    for program in programs.split()
}
# MySQL's programs take the password only joined to `-p`. After a space, the next word is the database.
_MYSQL = b"mysql"
COMMAND_HINTS = (b" -p", b" -w ", b" -a ", b"-p'", b'-p"')

_PROGRAM_OR_END = re.compile(
    rb"""(?x) (?<![\w.-]) (%s | (?:mysql|mariadb)-?[a-z]{0,8}+) (?:\.exe|\.sh)? (?=[\s"'])
    | (?<![\\,\[])\n | && | \ \|\  | \[(?=\s{0,64}+["'])"""
    % b"|".join(_OPTIONS)
)
_OPTION = re.compile(rb"""(?<![^\s"'])(-pw(?=[\s"'])|-[pPwa])(?:(["']\s*+,\s*+(?=["'])|[ \t]++)|(?!["'][\s,\]]))""")
_WORD = re.compile(rb"""'([^']++)|"([^"]++)|\\++"([^\\"]++)|(?!-\w\s|--)([^\s"']++)""")


class Commands:
    """Follows which program is being run in a shell script, or in lists of arguments. It reads each byte once."""

    def __init__(self, text: bytes) -> None:
        self._text, self._position = text, 0
        self._programs: set[bytes] = set()  # One command may run several, as in `sshpass ... mysql ...`.

    def takes_password(self, option: bytes, start: int, joined: bool = False) -> bool:
        """Return whether a password follows the option at `start`, as the next word or `joined` to the option."""
        for found in _PROGRAM_OR_END.finditer(self._text, self._position, start):
            if found[1]:
                self._programs.add(_MYSQL if found[1].startswith((_MYSQL, b"mariadb")) else found[1])
            else:
                self._programs.clear()
        self._position = start
        if joined and option == b"-p":
            return not self._programs.isdisjoint((_MYSQL, b"sshpass"))
        return any(option in _OPTIONS.get(program, ()) for program in self._programs)


def command_passwords(text: bytes) -> Iterator[tuple[int, int]]:
    """Yield the span of each password in a shell command, or in a list of arguments as Python prints it."""
    commands, position = Commands(text), 0
    while option := _OPTION.search(text, position):
        position = option.end()
        if commands.takes_password(option[1], option.start(), not option[2]) and (word := _WORD.match(text, position)):
            position = word.end()
            yield word.span(word.lastindex or 0)
