from __future__ import annotations

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any
from uuid import UUID, uuid4

from opentelemetry import baggage, context, trace
from opentelemetry.context import Context

from ._api import ScoresAPI
from ._processor import install
from ._results import EvaluatorError, Score
from ._scope import Scope
from ._turn import Turn
from ._wire import BATCH_KEY, CONVERSATION_KEY, SCOPE, finish, text, tick

_INSIDE_TURN = context.create_key("inside a turn")


def conversation(
    conversation_id: str | int | UUID,
    *,
    goal: str | None = None,
    batch_id: str | None = None,
    tracer_provider: trace.TracerProvider | None = None,
    url: str | None = None,
    token: str | None = None,
) -> Recording:
    """Begins a recording with a fresh batch id, whose turns are scored together when its `with` block is left.

    The provider defaults to the global one; `url` to $EVALUATOR_URL, then http://127.0.0.1:4380; and `token` to
    $EVALUATOR_TOKEN.
    """
    batch_id = (batch_id or "").strip() or uuid4().hex
    return Recording(conversation_id, batch_id, goal, tracer_provider, url, token, resumed=False)


def resume(
    conversation_id: str | int | UUID,
    *,
    goal: str | None = None,
    batch_id: str | None = None,
    tracer_provider: trace.TracerProvider | None = None,
    url: str | None = None,
    token: str | None = None,
) -> Recording:
    """Adds to a conversation that outlives this request, and may be its first. Only `end` ends it."""
    return Recording(conversation_id, batch_id, goal, tracer_provider, url, token, resumed=True)


class Recording:
    """One run of a conversation's turns, made by `conversation` or `resume`.

    Spans started inside its `with` block belong to the conversation. Its methods work from any thread or task.
    """

    def __init__(
        self,
        conversation_id: str | int | UUID,
        batch_id: str | None,
        goal: str | None,
        provider: trace.TracerProvider | None,
        url: str | None,
        token: str | None,
        *,
        resumed: bool,
    ) -> None:
        if conversation_id is None or not text(conversation_id).strip():
            raise ValueError("the conversation id is blank")
        self._ids = {CONVERSATION_KEY: text(conversation_id)}
        if batch_id and batch_id.strip():
            self._ids[BATCH_KEY] = text(batch_id.strip())
        # The goal stays out of baggage, which is sent to every service that the application calls.
        self._goal = {"conversation_goal": text(goal)} if goal else {}
        self._url, self._token, self._resumed = url, token, resumed
        self._provider = provider or trace.get_tracer_provider()
        self._tracer = self._provider.get_tracer(SCOPE)
        install(self._provider)
        self._lock = threading.Lock()
        self._turns = 0
        self._ended = False
        self._entered: Scope | None = None

    @property
    def batch_id(self) -> str | None:
        """None if `resume` was given none."""
        return self._ids.get(BATCH_KEY)

    def __enter__(self) -> Recording:
        with self._lock:
            if self._entered is not None:
                raise RuntimeError("this recording is already in a with block; call resume() in each request")
            self._entered = Scope(self._context())
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        entered, self._entered = self._entered, None
        if entered is not None:
            entered.leave()
        if not self._resumed and not self._ended:
            self.end(failed=kind not in (None, GeneratorExit))

    @contextmanager
    def turn(self, input: str, *, metadata: Mapping[str, Any] | None = None) -> Iterator[Turn]:
        """Records the user's input and the turn's `output`. An exception marks the turn as failed."""
        parent, links = None, []
        if context.get_value(_INSIDE_TURN):
            # The server takes whatever is below a turn for part of it.
            parent, links = trace.INVALID_SPAN, [trace.Link(trace.get_current_span().get_span_context())]
        attributes = {**self._goal, "input.value": text(input), "input.mime_type": "text/plain"}
        span = self._start("conversation.turn", attributes, parent=parent, links=links)
        with self._lock:
            self._turns += span.get_span_context().trace_flags.sampled

        turn, failure = Turn(partial(self._start, parent=span), metadata or {}), None
        entered = Scope(context.set_value(_INSIDE_TURN, True, self._context(span)))
        try:
            yield turn
        except BaseException as error:  # a cancelled task has failed too
            # A generator's reader may stop once it has the reply.
            if not (isinstance(error, GeneratorExit) and turn.output):
                failure = error
            raise
        finally:
            entered.leave()
            span.set_attributes(turn._attributes())
            finish(span, failure)

    def end(self, *, failed: bool = False, turn_count: int | None = None) -> None:
        """Emits the end signal, without waiting for export or scoring.

        A failed batch keeps its turns' scores and gets no conversation scores. The server waits for `turn_count`
        turns; a recording from `conversation` counts its own.
        """
        self._ended = True
        attributes: dict[str, str | int] = {**self._goal, "conversation_end": "error" if failed else "ok"}
        if count := turn_count or (0 if self._resumed else self._turns):
            attributes["conversation_turn_count"] = count
        # Below another conversation's turn, the signal would end that one.
        finish(self._start("conversation.end", attributes, parent=trace.INVALID_SPAN))

    def results(self, timeout: float = 30) -> list[Score]:
        """Flushes spans, and waits up to `timeout` seconds until every score of the batch is stored.

        Without a batch id it covers the whole conversation. It blocks, so async code calls it through
        `asyncio.to_thread`. Raises IncompleteError when time runs out, and otherwise EvaluatorError.
        """
        if not self._resumed and not self._ended:
            raise EvaluatorError("the recording has not ended; call results() after the with block or end()")
        api = ScoresAPI(self._url, self._token, self._ids[CONVERSATION_KEY], self.batch_id, time.monotonic() + timeout)
        if hasattr(self._provider, "force_flush"):
            self._provider.force_flush()
        return api.scores()

    def _context(self, span: trace.Span | None = None) -> Context:
        """Returns the current context with the recording's ids in place of any others."""
        ctx = baggage.remove_baggage(BATCH_KEY)
        for key, value in self._ids.items():
            ctx = baggage.set_baggage(key, value, ctx)
        return ctx if span is None else trace.set_span_in_context(span, ctx)

    def _start(
        self,
        name: str,
        attributes: Mapping[str, str | int],
        *,
        parent: trace.Span | None,
        links: Sequence[trace.Link] = (),
    ) -> trace.Span:
        return self._tracer.start_span(
            name, self._context(parent), attributes={**self._ids, **attributes}, links=links, start_time=tick()
        )
