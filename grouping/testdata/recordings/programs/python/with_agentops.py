"""AgentOps' decorators and OpenAI instrumentation, with a trace for each turn."""

from contextlib import AbstractContextManager

import agentops
from assistant import Function, Kind, assistant
from scenario import SERVER_URL, play

# init has no setting for the metrics endpoint, so the tracer starts first.
agentops.tracer.initialize(
    exporter_endpoint=f"{SERVER_URL}/v1/traces", metrics_endpoint=f"{SERVER_URL}/v1/metrics", max_queue_size=12
)
agentops.init(
    endpoint=SERVER_URL,
    app_url=SERVER_URL,
    exporter_endpoint=f"{SERVER_URL}/v1/traces",
    auto_start_session=False,
    env_data_opt_out=True,
    log_session_replay_url=False,
)
DECORATORS = {"turn": agentops.agent, "agent": agentops.agent, "tool": agentops.tool, "retriever": agentops.operation}


def session(conversation_id: str) -> AbstractContextManager[object]:
    return agentops.start_trace("chat", tags={"session.id": conversation_id})


def wrap(kind: Kind, function: Function) -> Function:
    return DECORATORS[kind](function)


play(lambda chat: assistant(chat, session, wrap))
