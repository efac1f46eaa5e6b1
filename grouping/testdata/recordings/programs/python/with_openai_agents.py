"""An OpenAI Agents SDK agent, with another as one of its tools, traced by `openinference` or `otel`."""

import asyncio
import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager

from agents import (
    Agent,
    RunConfig,
    Runner,
    SQLiteSession,
    function_tool,
    set_default_openai_client,
    set_trace_processors,
)
from openai import AsyncOpenAI
from scenario import MODEL, PROMPTS, Chat, opening_hours, play, stock_level, tracer_provider

provider = tracer_provider()
set_trace_processors([])  # the default one uploads to OpenAI
set_default_openai_client(AsyncOpenAI(max_retries=1), use_for_tracing=False)

if sys.argv[1] == "openinference":
    from openinference.instrumentation import using_session as session
    from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor
else:
    from opentelemetry.instrumentation.openai_agents import OpenAIAgentsInstrumentor

    os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "span_and_event"

    def session(conversation_id: str) -> AbstractContextManager[object]:
        return provider.get_tracer("tarn").start_as_current_span("turn", attributes={"session.id": conversation_id})


OpenAIAgentsInstrumentor().instrument(tracer_provider=provider)


def start(chat: Chat) -> Callable[[str], str]:
    specialist = Agent(name="specialist", model=MODEL, instructions=PROMPTS["specialist"])
    tools = [function_tool(stock_level), function_tool(opening_hours)]
    tools.append(specialist.as_tool("ask_specialist", "Ask about a repair."))
    agent = Agent(name="assistant", model=MODEL, instructions=PROMPTS["assistant"], tools=[*tools])
    namer = Agent(name="namer", model=MODEL, instructions=PROMPTS["title"])
    memory, config = SQLiteSession(chat.id), RunConfig(group_id=chat.id)

    async def send(question: str) -> str:
        with session(chat.id):
            if chat.turn.get("stream"):
                result = Runner.run_streamed(agent, question, session=memory, run_config=config)
                async for _ in result.stream_events():
                    pass
            else:
                result = await Runner.run(agent, question, session=memory, run_config=config)
            if "title" in chat.turn:
                await Runner.run(namer, question, run_config=config)
        return result.final_output

    return lambda question: asyncio.run(send(question))


play(start)
