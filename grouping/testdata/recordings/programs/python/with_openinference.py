"""OpenInference's OpenAI instrumentation: `bare`, or with `agent` spans around it."""

import sys
from functools import wraps

from assistant import Function, Kind, assistant, unwrapped
from openinference.instrumentation import OITracer, TraceConfig, using_session
from openinference.instrumentation.openai import OpenAIInstrumentor
from scenario import Json, play, tracer_provider

provider = tracer_provider()
OpenAIInstrumentor().instrument(tracer_provider=provider)
tracer = OITracer(provider.get_tracer("tarn"), TraceConfig())


def wrap(kind: Kind, function: Function) -> Function:
    @wraps(function)
    def retriever(query: str) -> list[Json]:
        with tracer.start_as_current_span("search", openinference_span_kind="retriever") as span:
            span.set_input(query)
            documents: list[Json] = function(query)
            for i, document in enumerate(documents):
                span.set_attribute(f"retrieval.documents.{i}.document.content", document["page_content"])
            return documents

    if kind == "retriever":
        return retriever
    return tracer.tool(function) if kind == "tool" else tracer.agent(function)


play(lambda chat: assistant(chat, using_session, wrap if sys.argv[1] == "agent" else unwrapped))
