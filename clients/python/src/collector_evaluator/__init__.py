"""Recording contexts for collector-evaluator, on your own OpenTelemetry spans.

with conversation("c-17", goal="get a refund") as recording:
    with recording.turn("Where is my order?") as turn:
        turn.output = bot.reply(...)
scores = recording.results(timeout=30)
"""

from ._processor import ConversationSpanProcessor
from ._recording import Recording, conversation, resume
from ._results import EvaluatorError, IncompleteError, Link, Score
from ._turn import Turn

__all__ = [
    "ConversationSpanProcessor",
    "EvaluatorError",
    "IncompleteError",
    "Link",
    "Recording",
    "Score",
    "Turn",
    "conversation",
    "resume",
]
