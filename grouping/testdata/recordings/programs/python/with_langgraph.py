"""A LangGraph agent. Its argument names the library that traces it."""

from collections.abc import Callable
from typing import Any

from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tracers.langchain import wait_for_all_tracers
from langchain_parts import Notes, model
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from scenario import PROMPTS, Chat, Json, forecast, opening_hours, play, stock_level


def aside(prompt: str, text: str, config: RunnableConfig | None = None) -> str:
    return model.invoke([SystemMessage(PROMPTS[prompt]), HumanMessage(text)], config).text


def advise(state: MessagesState) -> Json:
    return {"messages": model.invoke([SystemMessage(PROMPTS["specialist"]), *state["messages"]])}


def start(chat: Chat) -> Callable[[str], str]:
    def ask_specialist(question: str) -> str:
        """Ask the repair specialist."""
        specialist = StateGraph(MessagesState).add_node(advise).add_edge(START, "advise").compile(name="specialist")
        own: RunnableConfig = {"metadata": {"thread_id": f"{chat.id}-specialist"}}
        return str(specialist.invoke({"messages": [HumanMessage(question)]}, own)["messages"][-1].text)

    tools: list[Callable[..., str]] = [stock_level, opening_hours, forecast, ask_specialist]

    def agent(state: MessagesState) -> Json:
        messages = list(state["messages"])
        system = PROMPTS["assistant"]
        if "passages" in chat.turn:
            query = question = str(messages[-1].text)
            if "rewritten" in chat.turn:
                query = aside("rewrite", "\n".join(f"{message.type}: {message.text}" for message in messages))
            documents = Notes(passages=chat.turn["passages"]).invoke(query)
            system, prompt = chat.prompts(question, [document.page_content for document in documents])
            messages[-1] = HumanMessage(prompt)
        bound = model.bind_tools(tools) if "rounds" in chat.turn else model
        retrying = bound.with_retry(stop_after_attempt=2, exponential_jitter_params={"max": 0.01})
        reply = retrying.invoke([SystemMessage(system), *messages])
        if chat.turn.get("title_inside"):
            aside("title", messages[0].text)
        return {"messages": reply}

    builder = StateGraph(MessagesState).add_node(agent).add_node(ToolNode(tools, handle_tool_errors=True))
    builder.add_edge(START, "agent").add_conditional_edges("agent", tools_condition).add_edge("tools", "agent")
    graph = builder.compile(InMemorySaver())

    def send(question: str) -> str:
        config: RunnableConfig = {"configurable": {"thread_id": chat.id}}
        new: Any = {"messages": [("user", chat.content(question))]}
        if chat.turn.get("stream"):
            list(graph.stream(new, config, stream_mode="messages"))
        else:
            graph.invoke(new, config)
        if "title" in chat.turn and not chat.turn.get("title_inside"):
            aside("title", question, {"metadata": {"thread_id": chat.id}})
        return str(graph.get_state(config).values["messages"][-1].text)

    return send


play(start)
wait_for_all_tracers()
