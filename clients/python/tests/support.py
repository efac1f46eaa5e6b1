from opentelemetry.sdk.trace import SpanProcessor, TracerProvider

PATIENCE = 90
TOKEN = "a-token-for-the-tests"


class Memory(SpanProcessor):
    """Has a provider, and lists its finished spans in order of start."""

    def __init__(self, **options):
        self.started = []
        self.provider = TracerProvider(**options)
        self.provider.add_span_processor(self)

    def on_start(self, span, parent_context=None):
        self.started.append(span)

    def spans(self):
        return [span for span in self.started if span.end_time]


def say(recording, message):
    with recording.turn(message) as turn:
        turn.output = f"Noted: {message}"


def coherence(recording):
    """The one result of a conversation metric."""
    (score,) = [score for score in recording.results(PATIENCE) if score.metric == "coherence"]
    return score
