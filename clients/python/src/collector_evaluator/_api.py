import json
import os
import time
from dataclasses import fields
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import Request, urlopen

from ._results import EvaluatorError, IncompleteError, Link, Score

# In seconds. The longest wait keeps one request within the idle limit of common proxies.
_LONGEST_WAIT = 25
_ANSWER_TIME = 10
_RETRY_PAUSE = 0.5


class ScoresAPI:
    """Reads one recording's scores."""

    def __init__(
        self, url: str | None, token: str | None, conversation_id: str, batch_id: str | None, deadline: float
    ) -> None:
        base = urlsplit((url or os.environ.get("EVALUATOR_URL") or "http://127.0.0.1:4380").strip())
        if base.scheme not in ("http", "https") or not base.netloc or "@" in base.netloc:
            raise EvaluatorError("the url option or EVALUATOR_URL must look like http://host:port")
        self._host = base.netloc
        # The id goes in the query, since a path cannot hold "..".
        self._endpoint = f"{base.scheme}://{base.netloc}{base.path.rstrip('/')}/api/v1/conversations/-/scores"
        self._query = {"conversation_id": conversation_id, "batch_id": batch_id or ""}
        self._token = (token or os.environ.get("EVALUATOR_TOKEN", "")).strip()
        self._deadline = deadline

    def scores(self) -> list[Score]:
        pages = [self._page()]
        while not pages[0]["complete"] and self._time_left():
            pages = [self._page()]
        while cursor := pages[-1].get("next_cursor"):
            pages.append(self._page(cursor))
        scores = [_score(row) for page in pages for row in page["scores"]]
        if all(page["complete"] for page in pages):
            return scores
        pending = dict.fromkeys(_describe(work) for page in pages for work in page["pending"])
        error = IncompleteError(f"results are incomplete; waiting for {', '.join(pending)}")
        error.scores = scores
        raise error

    def _time_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def _page(self, cursor: str = "") -> dict[str, Any]:
        """Asks again while the server is unavailable and there is time."""
        status, body = self._get(cursor)
        while status in (502, 503, 504) and self._time_left() > _RETRY_PAUSE:
            time.sleep(_RETRY_PAUSE)
            status, body = self._get(cursor)
        try:
            answer: dict[str, Any] = json.loads(body)
            if status == 200 and "scores" in answer:
                return answer
            cause = answer["error"]["message"]
        except (ValueError, KeyError, TypeError):
            cause = "not an answer of the API, which is on the server's web port"
        raise EvaluatorError(f"{self._host} answered {status}: {cause}")

    def _get(self, cursor: str) -> tuple[int, bytes]:
        # With no wait at all, a conversation that has yet to arrive would be a 404.
        wait = min(self._time_left(), _LONGEST_WAIT) + 0.001
        request = Request(f"{self._endpoint}?{urlencode({**self._query, 'wait': f'{wait:.3f}s', 'cursor': cursor})}")
        if self._token:
            request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        try:
            try:
                response = urlopen(request, timeout=wait + _ANSWER_TIME)
            except HTTPError as refusal:
                response = refusal
            with response:
                return response.status, response.read()
        except (OSError, HTTPException) as error:
            raise EvaluatorError(f"{self._host} did not answer: {error}") from error


def _score(row: dict[str, Any]) -> Score:
    values = {field.name: row[field.name] for field in fields(Score) if field.name in row}
    values["links"] = [Link(link["trace_id"], link["span_id"]) for link in row["links"]]
    return Score(**values)


def _describe(work: dict[str, Any]) -> str:
    if work["kind"] == "arrival":
        return "arrival (no turn has reached the server: check the tracer provider and its exporter)"
    return f"{work['kind']} {work.get('metric', '')}".strip()
