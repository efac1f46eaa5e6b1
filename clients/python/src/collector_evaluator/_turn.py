from collections.abc import Callable, Mapping
from typing import Any

from opentelemetry.trace import Span

from ._wire import data, finish, text


class Turn:
    """Takes the details of one turn while it runs. `Recording.turn` makes it."""

    # So that a misspelt `output` fails rather than records nothing.
    __slots__ = ("_start_step", "metadata", "output")

    def __init__(self, start_step: Callable[[str, Mapping[str, str]], Span], metadata: Mapping[str, Any]) -> None:
        self._start_step = start_step
        self.output: str | None = None
        """The reply. Without one, the server takes that of an instrumented model call inside the turn."""
        self.metadata: dict[str, Any] = dict(metadata)
        """What judges see beside the turn."""

    def add_context(self, *passages: str) -> None:
        """Records retrieved passages that the reply should rest on."""
        if not all(isinstance(passage, str) for passage in passages):
            raise TypeError("add_context takes each passage as a string; unpack a list with *")
        if passages:
            documents = data("gen_ai.retrieval.documents", [{"content": passage} for passage in passages])
            finish(self._start_step("retrieval", {"gen_ai.operation.name": "retrieval", **documents}))

    def add_tool_call(
        self, name: str, arguments: object = None, result: object = None, *, error: BaseException | str | None = None
    ) -> None:
        """Records a finished tool call that no instrumentation records."""
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": text(name),
            **data("gen_ai.tool.call.arguments", arguments),
            **data("gen_ai.tool.call.result", result),
        }
        finish(self._start_step(f"execute_tool {text(name)}", attributes), error)

    def _attributes(self) -> dict[str, str]:
        attributes = data("conversation_metadata", self.metadata or None)
        if self.output:
            attributes |= {"output.value": text(self.output), "output.mime_type": "text/plain"}
        return attributes
