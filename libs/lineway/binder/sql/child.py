"""The analyser's process. It answers lists of questions, and ends when its parent closes the connection.

It says that it is ready, and then replies to each list with the answers to as many questions as it has had time for.
"""

import gc
import os
import resource
import signal
import sys
import time
from contextlib import suppress
from multiprocessing.connection import Connection

from lineway.rules.check.comparison import compare
from lineway.rules.check.outline import outline
from lineway.rules.check.results import Comparing, Outlining
from lineway.rules.check.widening import widen
from lineway.rules.lineage.evidence import decode, encode
from lineway.rules.lineage.names_in_text import names_in
from lineway.rules.lineage.readings import Findings
from lineway.rules.reading.questions import Question
from lineway.rules.reading.stored_findings import encode_findings
from lineway.rules.sql.analysis import Script
from lineway.rules.sql.dialects import Dialect

_MEMORY_BYTES = 640 << 20
_KEPT_CHARACTERS = 500_000  # A tree takes about 150 bytes for each character of its text.


class _Scripts:
    """A script's second question follows soon after its first, so the latest are kept, and parsed once for both."""

    def __init__(self) -> None:
        self._parsed: dict[tuple[tuple[str, ...], Dialect], Script] = {}
        self._kept = self._let_go = 0

    def get(self, texts: tuple[str, ...], dialect: Dialect) -> Script:
        if (texts, dialect) not in self._parsed:
            self._kept += _size(texts)
            while self._parsed and self._kept > _KEPT_CHARACTERS:
                del self._parsed[oldest := next(iter(self._parsed))]
                self._kept -= _size(oldest[0])
                self.let_go(oldest[0])
            self._parsed[texts, dialect] = Script(texts, dialect)
        return self._parsed[texts, dialect]

    def let_go(self, texts: tuple[str, ...]) -> None:
        self._let_go += _size(texts)
        if self._let_go > _KEPT_CHARACTERS:
            self._let_go = 0
            gc.collect()  # A tree refers to itself, so only this frees an old one.


def _size(texts: tuple[str, ...]) -> int:
    return 100 + sum(map(len, texts))


def _answer(question: Question, texts: tuple[str, ...], scripts: _Scripts) -> bytes:
    if task := question.check:
        if isinstance(task, Outlining):
            answer = encode(outline(texts[0], question.dialect, task))
        elif isinstance(task, Comparing):
            answer = encode(compare(texts, question.dialect, task))
        else:
            answer = encode(widen(texts, question.dialect, task))
        scripts.let_go(texts)
        return answer
    script = scripts.get(texts, question.dialect)
    if question.schemas is None:
        return encode(script.tables_named())
    analysis = script.analyse(dict(question.schemas).get, question.target)
    return encode_findings(Findings(analysis, tuple(names_in("\n".join(texts))) if analysis.problems else ()))


def _serve(connection: Connection, cpu_seconds: float) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole process group.
    os.nice(5)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError, OSError):  # macOS refuses this limit, and a lower one may be in force already.
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    Script("INSERT INTO a SELECT b FROM c", "postgres").analyse(lambda _: None)  # This loads what is loaded lazily.
    gc.freeze()
    gc.set_threshold(100_000, 20, 50)  # Otherwise a quarter of the time goes on looking over trees.
    connection.send_bytes(b"")
    scripts = _Scripts()
    while True:
        questions, texts, seconds = decode(connection.recv_bytes(), tuple[list[Question], dict[int, str], float])
        deadline, answers = time.monotonic() + seconds, []
        # If a list ends the process, each question is asked again alone, and only then has all of its time.
        limit = cpu_seconds if len(questions) == 1 else cpu_seconds / 4
        for question in questions:
            signal.setitimer(signal.ITIMER_PROF, limit)  # Nothing handles the signal, so it ends the process.
            answers.append(_answer(question, tuple(texts[each] for each in question.texts), scripts))
            if time.monotonic() > deadline:
                break
        signal.setitimer(signal.ITIMER_PROF, 0)
        connection.send_bytes(encode(answers))


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        _serve(Connection(int(sys.argv[1])), float(sys.argv[2]))
