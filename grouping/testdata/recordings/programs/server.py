"""One loopback server that is both the mock model and the OTLP recorder."""

import gzip
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import mock_model


class Server(ThreadingHTTPServer):
    def __init__(self, model: mock_model.Model) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.model = model
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.exports: list[tuple[str, bytes]] = []  # file suffix and body


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_POST(self) -> None:
        body = self.body()
        signal = self.path.rpartition("/v1/")[2]
        if self.path == "/turn":
            self.server.model.begin(json.loads(body))
            self.respond(200, "{}")
        elif signal in ("chat/completions", "responses"):
            self.complete(json.loads(body))
        elif signal in ("traces", "logs"):
            kind = self.headers["Content-Type"]
            is_json = "json" in kind
            self.server.exports.append((f"{signal}.{'json' if is_json else 'pb'}", body))
            self.respond(200, "{}" if is_json else "", kind)
        else:
            self.respond(404, "{}")

    def complete(self, request: mock_model.Json) -> None:
        answer = self.server.model.answer(request)
        if answer is None:
            self.respond(500, json.dumps({"error": {"message": "The model is overloaded.", "type": "server_error"}}))
        elif "input" in request and request.get("stream"):
            numbered = [{**event, "sequence_number": i} for i, event in enumerate(mock_model.response_events(answer))]
            text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in numbered)
            self.respond(200, text, "text/event-stream")
        elif "input" in request:
            self.respond(200, json.dumps(mock_model.response(answer)))
        elif request.get("stream"):
            events = [*map(json.dumps, mock_model.chunks(answer)), "[DONE]"]
            self.respond(200, "".join(f"data: {event}\n\n" for event in events), "text/event-stream")
        else:
            self.respond(200, json.dumps(mock_model.completion(answer)))

    def body(self) -> bytes:
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers["Transfer-Encoding"] == "chunked":
            while size := int(self.rfile.readline(), 16):
                data += self.rfile.read(size + 2)[:size]
            self.rfile.readline()
        return gzip.decompress(data) if self.headers["Content-Encoding"] == "gzip" else data

    def respond(self, status: int, text: str, kind: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.send_header("Retry-After-Ms", "10")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass
