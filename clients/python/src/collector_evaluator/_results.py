from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Link:
    """Names a span by its ids, in hex."""

    trace_id: str
    span_id: str


@dataclass(frozen=True, kw_only=True)
class Score:
    """One metric's result for a turn or for the conversation."""

    batch_id: str
    metric: str
    name: str
    """The metric's, unless it gives several results."""
    scope: Literal["turn", "conversation"]
    turn: int | None
    """The position in the batch, from 1; None for conversation scope."""
    status: Literal["ok", "skipped", "error"]
    score: float | None
    """None unless the status is "ok"."""
    passed: bool | None
    reason: str | None
    details: dict[str, Any] | None
    links: list[Link]
    """The root spans that it was computed from, in turn order."""
    category: str | None = None
    """The class that a metric put it in. Then score may be None."""


class EvaluatorError(Exception):
    """Scores could not be read."""


class IncompleteError(EvaluatorError):
    """The wait ran out. The message says what is pending."""

    scores: list[Score]
    """Those that exist so far."""
