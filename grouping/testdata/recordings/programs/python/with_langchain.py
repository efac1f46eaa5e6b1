"""A LangChain retrieval chain, whose input and output are dictionaries. Its argument names the library that traces it."""

from collections.abc import Callable

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.runnables import RunnablePassthrough
from langchain_core.tracers.langchain import wait_for_all_tracers
from langchain_parts import Notes, model
from scenario import PROMPTS, Chat, Json, play


def start(chat: Chat) -> Callable[[str], str]:
    history: list[BaseMessage] = []

    def query(values: Json) -> str:
        if "rewritten" not in chat.turn:
            return str(values["input"])
        return model.invoke([SystemMessage(PROMPTS["rewrite"]), *history, HumanMessage(values["input"])]).text

    def prompt(values: Json) -> list[BaseMessage]:
        system, text = chat.prompts(values["input"], [document.page_content for document in values["context"]])
        return [SystemMessage(system), *history, HumanMessage(text)]

    def send(question: str) -> str:
        chain = RunnablePassthrough.assign(context=query | Notes(passages=chat.turn["passages"]))
        values = chain.assign(answer=prompt | model | StrOutputParser()).invoke(
            {"input": question, "chat_history": list(history)}, {"metadata": {"session_id": chat.id}}
        )
        history.extend([HumanMessage(question), AIMessage(values["answer"])])
        return str(values["answer"])

    return send


play(start)
wait_for_all_tracers()
