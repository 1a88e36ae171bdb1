"""Has SQL analysed in a child process, since sqlglot's compiled parser can crash, and would hold the GIL."""

import atexit
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import Pipe

import structlog
from prometheus_client import Counter

from lineway.rules.lineage.evidence import decode, encode
from lineway.rules.lineage.names_in_text import names_in
from lineway.rules.reading.questions import Question

CPU_SECONDS = 20.0  # The analyser's own limits end any script well before this.
_SILENCE_SECONDS = 45
_TRIES = 2  # Something else may have killed the process, such as a machine that was short of memory.
_log = structlog.get_logger()
_ANSWERS = Counter("lineway_sql_analyses", "Scripts that the SQL analyser was given.", ["outcome"])


class Analyser:
    """Every method blocks, so call it in a thread. The process starts on first use, and again after it has died."""

    def __init__(self, cpu_seconds: float = CPU_SECONDS) -> None:
        self._cpu_seconds, self._lock = cpu_seconds, threading.Lock()
        self.process: subprocess.Popen[bytes] | None = None
        self._exit_code: int | None = None

    def start(self) -> None:
        with self._lock:
            self._start()

    def answer(self, questions: Sequence[Question], texts: Mapping[int, str], seconds: float) -> dict[int, bytes]:
        """Returns the answers to the first questions, by key. It takes about `seconds`, and gives at least one."""
        if not questions:
            return {}
        with self._lock:
            answers = self._ask(questions, texts, seconds) if questions[1:] else None
            answers = answers or self._answer_singly(questions, texts, seconds)
        return {question.key: answer for question, answer in zip(questions, answers, strict=False)}

    def stop(self) -> int | None:
        """Returns the exit code."""
        process, self.process = self.process, None
        if process is None:
            return None
        process.kill()
        return process.wait()

    def _ask(self, questions: Sequence[Question], texts: Mapping[int, str], seconds: float) -> list[bytes] | None:
        """Returns None if the process has ended. Answers come in one message, since each wakes this process."""
        self._start()
        needed = {each: texts[each] for question in questions for each in question.texts}
        if reply := self._exchange(encode((questions, needed, seconds))):
            answers = decode(reply, list[bytes])
            parsed = sum(each.schemas is None for each in questions[: len(answers)])
            _ANSWERS.labels("parsed").inc(parsed)
            _ANSWERS.labels("analysed").inc(len(answers) - parsed)
            return answers
        self._exit_code = self.stop()
        _log.warning("the SQL analyser ended", exit_code=self._exit_code)
        return None

    def _answer_singly(self, questions: Sequence[Question], texts: Mapping[int, str], seconds: float) -> list[bytes]:
        """Asks one question at a time, to find the script that ended the process.

        The process had begun that script within `seconds`, so twice that time is enough to reach it again.
        """
        answers, deadline = [], time.monotonic() + 2 * seconds
        for question in questions:
            answers.append(self._answer_one(question, texts))
            if time.monotonic() > deadline:
                break
        return answers

    def _answer_one(self, question: Question, texts: Mapping[int, str]) -> bytes:
        cause = "crashed the analyser or used up its memory"
        for _ in range(_TRIES):
            if answers := self._ask([question], texts, 0):
                return answers[0]
            if self._exit_code == -signal.SIGPROF:
                cause = f"takes over {self._cpu_seconds:g} s"
                break
        _ANSWERS.labels("failed").inc()
        names = names_in("\n".join(texts[each] for each in question.texts))
        return question.failed(f"Reading the script {cause}.", tuple(names))

    def _exchange(self, request: bytes | None) -> bytes | None:
        """Returns None if the process has died or stays silent."""
        try:
            if request:
                self._connection.send_bytes(request)
            return self._connection.recv_bytes() if self._connection.poll(_SILENCE_SECONDS) else None
        except (EOFError, OSError):
            return None

    def _start(self) -> None:
        if self.process and self.process.poll() is None:
            return
        self._connection, theirs = Pipe()
        with theirs:
            # -P keeps a `sqlglot.py` in the working folder from being imported.
            command = [sys.executable, "-P", "-m", "lineway.binder.sql.child", str(theirs.fileno())]
            self.process = subprocess.Popen(
                [*command, str(self._cpu_seconds)], stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()]
            )
        if self._exchange(None) is None:
            raise AnalyserUnavailableError(f"The SQL analyser did not start (exit code {self.stop()})")


class AnalyserUnavailableError(OSError):
    """No script is at fault, so the work waits."""


class AnalyserPair:
    """Shares questions between two processes. A script always goes to the same one, which has kept its parsed tree."""

    def __init__(self) -> None:
        self._analysers = Analyser(), Analyser()

    def start(self) -> None:
        for each in self._analysers:
            each.start()

    def answer(self, questions: Sequence[Question], texts: Mapping[int, str], seconds: float) -> dict[int, bytes]:
        first, second = self._analysers
        odd, even = ([each for each in questions if sum(each.texts) % 2 == parity] for parity in (1, 0))
        with ThreadPoolExecutor(1) as thread:
            others = thread.submit(second.answer, odd, texts, seconds)
            return first.answer(even, texts, seconds) | others.result()

    def stop(self) -> None:
        for each in self._analysers:
            each.stop()


analyser = AnalyserPair()  # One serves the whole process.
atexit.register(analyser.stop)
