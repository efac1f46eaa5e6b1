import json
import os
import subprocess
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from support import PATIENCE, TOKEN, Memory

BINARY = os.environ.get("BINARY") or Path(__file__).parents[3] / "bin/collector-evaluator"


@pytest.fixture(scope="session", autouse=True)
def no_user_settings():
    for name in [name for name in os.environ if name.startswith(("EVALUATOR_", "OTEL_"))]:
        del os.environ[name]


@pytest.fixture(scope="session")
def server(no_user_settings):
    """The real program on free ports. Gives its addresses."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)  # under root, Postgres runs as another user
        config, log = Path(folder, "config.yaml"), Path(folder, "log")
        config.write_text(f"tokens: [{{token: {TOKEN}, rights: [ingest, read]}}]")
        command = [BINARY, "serve", f"--config={config}", f"--data-dir={folder}/data", "--settle=50ms"]
        command += ["--log-format=json", *(f"--{port}=127.0.0.1:0" for port in ("grpc", "http", "web"))]
        with log.open("w") as output, subprocess.Popen(command, stderr=output) as process:
            try:
                deadline = time.monotonic() + PATIENCE
                while not (ready := [line for line in log.read_text().splitlines() if '"msg":"ready"' in line]):
                    assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                    time.sleep(0.05)
                yield json.loads(ready[0])
            finally:
                process.terminate()


@pytest.fixture
def live(server):
    """Options that record to the real server."""
    provider = TracerProvider()
    exporter = OTLPSpanExporter(f"http://{server['http']}/v1/traces", headers={"authorization": f"Bearer {TOKEN}"})
    provider.add_span_processor(BatchSpanProcessor(exporter))
    yield {"tracer_provider": provider, "url": f"http://{server['web']}", "token": TOKEN}
    provider.shutdown()


@pytest.fixture
def memory():
    return Memory()


@pytest.fixture
def gateway():
    """Stands for a proxy in front of the server. Set its `answer`, from a request to a status and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if answer := stub.answer(self):
                self.send_response(answer[0])
                self.end_headers()
                self.wfile.write(json.dumps(answer[1]).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as stub:
        stub.url = f"http://127.0.0.1:{stub.server_port}"
        threading.Thread(target=stub.serve_forever, args=(0.01,)).start()
        yield stub
        stub.shutdown()
