"""Answers questions from the store where it can, and otherwise has them analysed."""

from collections.abc import Collection
from functools import partial

from lineway.binder.pieces import Piece
from lineway.binder.sql.analyser import analyser
from lineway.rules.reading.questions import Question
from lineway.store.contents import load_contents
from lineway.store.database import load_queries

_SQL = load_queries(__file__)
_SECONDS_A_ROUND = 1.0
_TEXT_BYTES_A_ROUND = 500_000  # The analyser keeps the trees of this much text for the second round.


class Answers:
    def __init__(self, piece: Piece) -> None:
        self._piece = piece
        self._new: dict[int, bytes] = {}
        self._texts: dict[int, str] = {}

    async def to(self, questions: Collection[Question]) -> dict[Question, bytes]:
        """Leaves out those for which the piece has no time. Short scripts go first, and at least one is answered."""
        if not questions:
            return {}
        keys = {question: question.key for question in questions}
        known = {row["id"]: row["body"] for row in await self._piece.connection.fetch(_SQL["load"], keys.values())}
        if open_questions := [question for question, key in keys.items() if key not in known]:
            chosen = await self._load_texts(open_questions)
            new = await self._piece.in_thread(partial(analyser.answer, chosen, self._texts, _SECONDS_A_ROUND))
            self._new |= new
            known |= new
        return {question: known[key] for question, key in keys.items() if key in known}

    async def store(self) -> None:
        if self._new:
            await self._piece.connection.execute(_SQL["store"], *zip(*sorted(self._new.items()), strict=True))

    async def _load_texts(self, questions: list[Question]) -> list[Question]:
        """Returns the questions whose texts it has loaded."""
        connection = self._piece.connection
        missing = {text for question in questions for text in question.texts} - self._texts.keys()
        sizes = {row["id"]: row["bytes"] for row in await connection.fetch(_SQL["sizes"], missing)} if missing else {}
        weights = {question: sum(sizes.get(text, 0) for text in question.texts) for question in questions}
        chosen: list[Question] = []
        room = _TEXT_BYTES_A_ROUND
        for question in sorted(questions, key=weights.__getitem__):
            if (room := room - weights[question]) >= 0 or not chosen:
                chosen.append(question)
        self._texts |= await load_contents(connection, missing & {t for each in chosen for t in each.texts}, str)
        return chosen
