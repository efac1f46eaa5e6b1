"""A Google ADK agent, with another as one of its tools."""

import asyncio
import base64
import json
from collections.abc import AsyncGenerator, Callable
from typing import Any

import openai
from google.adk.agents import Agent
from google.adk.models import BaseLlm, LlmRequest, LlmResponse
from google.adk.runners import InMemoryRunner
from google.adk.tools.agent_tool import AgentTool
from google.genai import types
from scenario import MODEL, PNG, PROMPTS, Chat, opening_hours, play, stock_level, tracer_provider

tracer_provider()


class Scripted(BaseLlm):
    """Adapts the mock model, which reads only the system prompt. ADK traces the request before this."""

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        system = str(llm_request.config and llm_request.config.system_instruction)
        response = openai.OpenAI().chat.completions.create(
            model=MODEL, messages=[{"role": "system", "content": system}]
        )
        message = response.choices[0].message.model_dump()
        parts = [types.Part(text=message["content"])] if message["content"] else []
        for call in message["tool_calls"] or []:
            name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
            if name == "ask_specialist":  # an AgentTool names its own parameter
                arguments = {"request": arguments["question"]}
            parts.append(types.Part.from_function_call(name=name, args=arguments))
        yield LlmResponse(content=types.Content(role="model", parts=parts))


def start(chat: Chat) -> Callable[[str], str]:
    model = Scripted(model=MODEL)
    specialist = AgentTool(Agent(name="ask_specialist", model=model, instruction=PROMPTS["specialist"]))
    repairs = [Agent(name="repairs", model=model, instruction=PROMPTS["specialist"])] if "hand-over" in chat.id else []
    tools: list[Any] = [stock_level, opening_hours, specialist]
    agent = Agent(name="assistant", model=model, instruction=PROMPTS["assistant"], tools=tools, sub_agents=[*repairs])
    runner = InMemoryRunner(agent, app_name="tarn")
    asyncio.run(runner.session_service.create_session(app_name="tarn", user_id="customer", session_id=chat.id))

    async def send(question: str) -> str:
        parts = (
            [types.Part.from_bytes(data=base64.b64decode(PNG), mime_type="image/png")] if chat.turn.get("image") else []
        )
        message = types.Content(role="user", parts=[*parts, types.Part(text=question)])
        events = [
            event async for event in runner.run_async(user_id="customer", session_id=chat.id, new_message=message)
        ]
        content = events[-1].content
        assert content and content.parts
        return content.parts[0].text or ""

    return lambda question: asyncio.run(send(question))


play(start)
