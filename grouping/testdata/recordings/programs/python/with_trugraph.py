"""A LangGraph agent recorded by TruLens's TruGraph, with a recording context for each turn."""

from collections.abc import Callable
from typing import Any

from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.runnables import RunnableConfig
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from scenario import MODEL, PROMPTS, Chat, Json, forecast, opening_hours, play, stock_level
from trulens.apps.langgraph import TruGraph
from trulens.core import TruSession

session = TruSession(database_url="sqlite:///trulens.sqlite", _experimental_otel_exporter=OTLPSpanExporter())
tools: list[Callable[..., str]] = [stock_level, opening_hours, forecast]
model = ChatOpenAI(model=MODEL, max_retries=1).bind_tools(tools)


def agent(state: MessagesState) -> Json:
    return {"messages": [model.invoke([SystemMessage(PROMPTS["assistant"]), *state["messages"]])]}


builder = StateGraph(MessagesState).add_node(agent).add_node(ToolNode(tools, handle_tool_errors=True))
builder.add_edge(START, "agent").add_conditional_edges("agent", tools_condition).add_edge("tools", "agent")
graph = builder.compile(InMemorySaver())
recorder = TruGraph(graph, app_name="tarn", app_version="1")


def start(chat: Chat) -> Callable[[str], str]:
    def send(question: str) -> str:
        config: RunnableConfig = {"configurable": {"thread_id": chat.id}}
        new: Any = {"messages": [HumanMessage(chat.content(question))]}
        with recorder(conversation_id=chat.id):
            if chat.turn.get("stream"):
                list(graph.stream(new, config))
            else:
                graph.invoke(new, config)
        return str(graph.get_state(config).values["messages"][-1].text)

    return send


play(start)
session.force_flush()
