"""Having a judge decide questions: each once in a block, with retries, and with every answer kept."""

import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from typing import NamedTuple

import anyio
from msgspec.structs import replace

from armrunner.grading.prose.question import Question
from armrunner.grading.prose.reply import Ruling, UnreadableError, read_reply
from armrunner.providers.prices import is_free
from armrunner.store.judging import Answer, JudgeFiles
from armrunner.store.record import JudgeSetup
from armrunner.store.result import BlockKey, JudgeSpend
from armrunner.trial.provider_waits import LONGEST_HOLD, back_off, is_rate_limit, listening_for_waits

_LONGEST_EXCERPT = 120


class Reply(NamedTuple):
    text: str = ""
    error: str | None = None
    spend: JudgeSpend | None = None


Ask = Callable[[str, Callable[[Reply], object]], Awaitable[Reply]]
"""Sends one prompt. If it is cancelled, it first hands the callback what that may have cost."""


class UndecidedError(Exception):
    """The judge gave no ruling. The message is a sentence on why."""


class Judge:
    def __init__(self, setup: JudgeSetup, ask: Ask, retries: int) -> None:
        self.setup = setup
        self._ask = ask
        self._retries = retries
        self._known: dict[tuple[BlockKey, str], Answer] = {}
        self._being_asked: dict[tuple[BlockKey, str], anyio.Lock] = defaultdict(anyio.Lock)
        self._not_before = 0.0

    def remember(self, block: BlockKey, answers: Iterable[Answer]) -> None:
        """Take in what has been answered within a block, by an earlier process or on another machine."""
        for answer in answers:
            if answer.ruling and answer.judge == self.setup.name:
                self._known.setdefault((block, answer.question), answer)

    async def decide(self, question: Question, block: BlockKey, files: JudgeFiles) -> Ruling:
        # No other block may share an answer, as one mistake would be copied into every repeat.
        key = (block, question.digest)
        async with self._being_asked[key]:
            if key not in self._known:
                self._known[key] = await self._ask_with_retries(question, files)
            answer = self._known[key]
            if not any(
                kept.ruling and (kept.judge, kept.question) == (answer.judge, key[1]) for kept in files.answers()
            ):
                files.add(replace(answer, spend=None), question.evidence)
        assert answer.ruling
        return answer.ruling

    async def _ask_with_retries(self, question: Question, files: JudgeFiles) -> Answer:
        def keep(reply: Reply) -> Answer:
            answer = self._read(reply, question)
            files.add(answer, question.evidence)
            return answer

        for retry in range(self._retries + 1):
            await self._wait_as_asked()
            with listening_for_waits(self._hold):  # and not the run, which would hold the arm's provider
                reply = await self._ask(question.prompt, keep)
            if (answer := keep(reply)).ruling:
                return answer
            if reply.error and retry < self._retries and self._not_before <= time.time():
                await anyio.sleep(back_off(retry, rate_limited=is_rate_limit(reply.error)))
        raise UndecidedError(answer.error)

    def _hold(self, seconds: float) -> None:
        self._not_before = max(self._not_before, time.time() + seconds)

    async def _wait_as_asked(self) -> None:
        while (left := self._not_before - time.time()) > 0:
            if left > LONGEST_HOLD:
                raise UndecidedError(f"The judge's provider asks for a wait of over {LONGEST_HOLD // 60} minutes.")
            await anyio.sleep(left)

    def _read(self, reply: Reply, question: Question) -> Answer:
        answer = Answer(
            judge=self.setup.name,
            question=question.digest,
            statement=question.statement,
            is_cut=question.is_cut,
            reply=reply.text,
            spend=reply.spend,
        )
        if reply.error:
            return replace(answer, error=f"The judge could not be asked: {reply.error.rstrip('.')}.")
        try:
            return replace(answer, ruling=read_reply(reply.text, question))
        except UnreadableError as error:
            excerpt = " ".join(reply.text.split())[:_LONGEST_EXCERPT]
            return replace(answer, error=f'The judge\'s reply {error}: "{excerpt}".')


def lost_answer(setup: JudgeSetup) -> Answer:
    """What stands for a question that may have been under way when its runner was killed."""
    spend = JudgeSpend(cost=0.0 if is_free(setup.arm.model) else None)
    return Answer(judge=setup.name, question="", statement="", error="The runner was killed.", spend=spend)
