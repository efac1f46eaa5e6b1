from opentelemetry import context
from opentelemetry.context import Context


class Scope:
    """Makes a context current until `leave`."""

    def __init__(self, inside: Context) -> None:
        self._outside = context.get_current()
        self._mark = context.create_key("scope")
        context.attach(context.set_value(self._mark, True, inside))

    def leave(self) -> None:
        # Generators end out of order, or on another thread. `detach` would then fail, or bring back for good the
        # context of a conversation that is over.
        if context.get_value(self._mark):
            context.attach(self._outside)
