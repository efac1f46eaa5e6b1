"""A Google ADK 2 agent that calls its model through LiteLLM, with another agent as one of its tools."""

import asyncio
import os
from collections.abc import Callable

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "true"  # or importing LiteLLM downloads it

from google.adk.agents import Agent
from google.adk.agents.run_config import RunConfig, StreamingMode
from google.adk.models.lite_llm import LiteLlm
from google.adk.runners import InMemoryRunner
from google.adk.tools.agent_tool import AgentTool
from google.genai import types
from scenario import MODEL, PROMPTS, SERVER_URL, Chat, opening_hours, play, stock_level, tracer_provider

os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "SPAN_ONLY"
tracer_provider()
model = LiteLlm(f"openai/{MODEL}", api_base=f"{SERVER_URL}/v1", max_retries=1)


def start(chat: Chat) -> Callable[[str], str]:
    specialist = AgentTool(Agent(name="ask_specialist", model=model, instruction=PROMPTS["specialist"]))
    tools = [stock_level, opening_hours, specialist]
    runner = InMemoryRunner(
        Agent(name="assistant", model=model, instruction=PROMPTS["assistant"], tools=tools), app_name="tarn"
    )
    asyncio.run(runner.session_service.create_session(app_name="tarn", user_id="customer", session_id=chat.id))

    async def send(question: str) -> str:
        config = RunConfig(streaming_mode=StreamingMode.SSE if chat.turn.get("stream") else StreamingMode.NONE)
        message = types.Content(role="user", parts=[types.Part(text=question)])
        reply = ""
        async for event in runner.run_async(
            user_id="customer", session_id=chat.id, new_message=message, run_config=config
        ):
            if event.is_final_response() and event.content and event.content.parts:
                reply = event.content.parts[0].text or ""
        return reply

    return lambda question: asyncio.run(send(question))


play(start)
