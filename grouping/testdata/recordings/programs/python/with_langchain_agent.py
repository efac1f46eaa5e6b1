"""A LangChain create_agent agent, with another as one of its tools, and the official instrumentation."""

import os
from collections.abc import Callable

from langchain.agents import create_agent
from langchain_core.runnables import RunnableConfig
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from opentelemetry.instrumentation.genai.langchain import LangChainInstrumentor
from scenario import MODEL, PROMPTS, Chat, opening_hours, play, stock_level, tracer_provider

os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "SPAN_ONLY"
tracer_provider()
LangChainInstrumentor().instrument()
model = ChatOpenAI(model=MODEL, max_retries=1, stream_usage=True)
specialist = create_agent(model, name="specialist", system_prompt=PROMPTS["specialist"])


def ask_specialist(question: str) -> str:
    """Ask about a repair."""
    return specialist.invoke({"messages": [{"role": "user", "content": question}]})["messages"][-1].text


def start(chat: Chat) -> Callable[[str], str]:
    tools = [stock_level, opening_hours, ask_specialist]
    agent = create_agent(
        model, tools, name="assistant", system_prompt=PROMPTS["assistant"], checkpointer=InMemorySaver()
    )
    config: RunnableConfig = {"configurable": {"thread_id": chat.id}}

    def send(question: str) -> str:
        request = {"messages": [{"role": "user", "content": question}]}
        if chat.turn.get("stream"):
            for _ in agent.stream(request, config, stream_mode="messages"):
                pass
            state = agent.get_state(config).values
        else:
            state = agent.invoke(request, config)
        if "title" in chat.turn:
            model.invoke([("system", PROMPTS["title"]), ("user", question)], {"metadata": {"thread_id": chat.id}})
        return state["messages"][-1].text

    return send


play(start)
