"""What the LangChain programs share. Importing it switches on `openinference`, `langsmith` or `openllmetry`."""

import os
import sys
from typing import Any

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_openai import ChatOpenAI
from scenario import MODEL, SERVER_URL, tracer_provider

provider = tracer_provider()
if sys.argv[1] == "openinference":
    from openinference.instrumentation.langchain import LangChainInstrumentor

    LangChainInstrumentor().instrument(tracer_provider=provider)
elif sys.argv[1] == "openllmetry":
    from opentelemetry.instrumentation.langchain import LangchainInstrumentor

    LangchainInstrumentor().instrument(tracer_provider=provider)
else:
    for setting in "TRACING", "OTEL_ENABLED", "OTEL_ONLY":
        os.environ[f"LANGSMITH_{setting}"] = "true"
    os.environ["LANGSMITH_ENDPOINT"] = SERVER_URL
model = ChatOpenAI(model=MODEL, max_retries=0)


class Notes(BaseRetriever):
    passages: list[str]

    def _get_relevant_documents(self, query: str, *, run_manager: Any) -> list[Document]:
        return [Document(passage) for passage in self.passages]
