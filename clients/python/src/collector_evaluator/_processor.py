import threading
from weakref import WeakSet

from opentelemetry import baggage, trace
from opentelemetry.context import Context
from opentelemetry.sdk.trace import Span, SpanProcessor, TracerProvider

from ._wire import BATCH_KEY, CONVERSATION_KEY


class ConversationSpanProcessor(SpanProcessor):
    """Copies the conversation's ids from baggage onto each span.

    `conversation` and `resume` add it to their provider; a downstream service adds it itself.
    """

    def on_start(self, span: Span, parent_context: Context | None = None) -> None:
        for key in (CONVERSATION_KEY, BATCH_KEY):
            if value := baggage.get_baggage(key, parent_context):
                span.set_attribute(key, str(value))

    def force_flush(self, timeout_millis: int = 30000) -> bool:
        # A provider may stop flushing at the first processor that does not say so.
        return True


_installing = threading.Lock()
_installed: WeakSet[TracerProvider] = WeakSet()


def install(provider: trace.TracerProvider) -> None:
    """Gives a provider of the SDK the processor, once."""
    with _installing:
        if isinstance(provider, TracerProvider) and provider not in _installed:
            _installed.add(provider)
            provider.add_span_processor(ConversationSpanProcessor())
