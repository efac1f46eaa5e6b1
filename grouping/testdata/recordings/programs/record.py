"""Run the programs of recordings.toml and save what they export, with the script's right answers."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import threading
import tomllib
from pathlib import Path

from mock_model import ASIDES, USAGE, Json, Model
from server import Server

HERE = Path(__file__).resolve().parent
SCRIPT = json.loads((HERE / "script.json").read_text(encoding="utf-8"))
LENGTH_LIMIT = "400"  # in the scenario "cut": longer than any one message, shorter than a history
NO_TELEMETRY = {
    "DO_NOT_TRACK": "true",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "TRACELOOP_TELEMETRY": "false",
    "TRACELOOP_METRICS_ENABLED": "false",
    "TRACELOOP_ENRICH_TOKENS": "false",
    "OTEL_METRICS_EXPORTER": "none",
    "OTEL_NODE_RESOURCE_DETECTORS": "none",
}


def build_go(program: str, work: Path) -> list[str]:
    """The program is a folder of go/, and a module of its own."""
    binary = work / "bin" / program
    subprocess.run(["go", "build", "-trimpath", "-o", binary], cwd=HERE / "go" / program, check=True)
    return [str(binary)]


def build_java(program: str, home: Path) -> list[str]:
    """Maven fetches the jars that java/requirements/NAME.xml names, where NAME is that of home."""
    if not (home / "lib").exists():
        home.mkdir(parents=True, exist_ok=True)
        shutil.copy(HERE / "java/requirements" / f"{home.name}.xml", home / "pom.xml")
        fetch = ["mvn", "--batch-mode", "--quiet", "dependency:copy-dependencies", "-Dmdep.prependGroupId"]
        subprocess.run([*fetch, "-DoutputDirectory=lib"], cwd=home, check=True)
    path = ["-cp", os.pathsep.join([str(home / "classes"), str(home / "lib/*")])]
    javac = ["javac", "-encoding", "UTF-8", "-parameters", "-proc:none", *path, "-d", home / "classes"]
    subprocess.run([*javac, "Scenario.java", program], cwd=HERE / "java", check=True)
    short_traces = "-XX:MaxJavaStackTraceDepth=8"  # stack traces would be most of a recording
    return ["java", "-Dfile.encoding=UTF-8", short_traces, *path, program.removesuffix(".java")]


def install(recording: Json, work: Path) -> list[str]:
    """Returns the command that runs a copy of the recording's program."""
    program, *arguments = recording["program"].split()
    if program.startswith("go/"):
        return [*build_go(program.removeprefix("go/"), work), *arguments]
    if program.endswith(".java"):
        return [*build_java(program, work / recording["requirements"]), *arguments]
    if program.endswith(".ts"):
        home = work / recording.get("requirements", "javascript")
        shutil.copytree(HERE / "javascript", home, dirs_exist_ok=True)
        if "requirements" in recording:
            shutil.copy(HERE / "javascript/requirements" / f"{home.name}.json", home / "package.json")
        if not (home / "node_modules").exists():
            subprocess.run(["npm", "install", "--legacy-peer-deps", "--ignore-scripts"], cwd=home, check=True)
        return ["node", str(home / "node_modules/tsx/dist/cli.mjs"), str(home / program), *arguments]
    home = work / recording["requirements"]
    if not home.exists():
        requirements = HERE / "python/requirements" / f"{home.name}.txt"
        subprocess.run(["uv", "venv", "--python", sys.executable, home], check=True)
        subprocess.run(["uv", "pip", "install", "--python", home, "-r", requirements], check=True)
    shutil.copytree(HERE / "python", work / "python", dirs_exist_ok=True)
    return [str(home / "bin/python"), str(work / "python" / program), *arguments]


def run(command: list[str], conversations: list[Json], server: Server, work: Path, extra: dict[str, str]) -> None:
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(work),
        "SERVER_URL": server.url,
        "OPENAI_BASE_URL": f"{server.url}/v1",
        "OPENAI_API_KEY": "none",
        "OTEL_EXPORTER_OTLP_ENDPOINT": server.url,
        "OTEL_SERVICE_NAME": "tarn",
        "OTEL_BSP_MAX_EXPORT_BATCH_SIZE": "12",  # so that traces straddle requests
        "OTEL_BLRP_MAX_EXPORT_BATCH_SIZE": "25",
        **NO_TELEMETRY,
        **extra,
    }
    plan = json.dumps({"prompts": SCRIPT["prompts"], "conversations": conversations})
    subprocess.run(command, input=plan, text=True, env=environment, cwd=work, check=True, timeout=300)


def right_answers(conversation: Json, recording: Json) -> Json:
    turns = [right_answer(turn, recording) for turn in conversation["turns"]]
    if conversation["scenario"] == recording.get("loses_reply_in"):
        turns = [{**turn, "output": "", "flags": ["truncated"]} for turn in turns]
    elif conversation["scenario"] == recording.get("guesses_input_in"):
        turns = [{**turn, "flags": ["guessed"]} for turn in turns]
    elif conversation["scenario"] == recording.get("guesses_reply_in"):
        turns = [{**turn, "flags": ["guessed_reply"]} if turn["output"].startswith("{") else turn for turn in turns]
    elif conversation["scenario"] == recording.get("loses_input_in"):
        turns = [{**turn, "input": "", "flags": ["no_content"]} if "failed" in turn else turn for turn in turns]
    elif conversation["scenario"] in ("cut", "long"):
        return {"conversation_id": conversation["id"], "may_be_truncated": True, "turns": turns}
    return {"conversation_id": conversation["id"], "turns": turns}


def right_answer(turn: Json, recording: Json) -> Json:
    renames = recording.get("renames_tools", {})
    passages = turn.get("passages", []) if recording.get("marks_retrieval") else []
    answer = {
        "input": turn["user"],
        "output": turn.get("reply", ""),
        "tools": [renames.get(name, name) for step in turn.get("rounds", []) for name in step["tools"]],
        "context": ["\n".join(passages)] if passages and recording.get("joins_passages") else passages,
    }
    checks = recording.get("checks", "").split()
    if "tool_results" in checks:
        answer["tool_results"] = len(answer["tools"])
    if "tokens" in checks and "reply" in turn and "title" not in turn:
        calls = len(turn.get("rounds", [])) + sum(key in turn for key in ("reply", *ASIDES.values()))
        answer["tokens"] = [calls * USAGE["prompt_tokens"], calls * USAGE["completion_tokens"]]
    return answer if "reply" in turn else {**answer, "failed": True}


def scrub(body: bytes, work: Path) -> bytes:
    """Hides the paths in stack traces. Keeping their length keeps protobuf valid."""
    for path in str(work), sys.base_prefix:
        body = body.replace(f"{path}/".encode(), b"/".ljust(len(path.encode()), b"x") + b"/")
    return body


def record(name: str, recording: Json, work: Path, folder: Path) -> None:
    command = install(recording, work)
    conversations = [
        {"id": f"{name}-{scenario}", "scenario": scenario, "turns": SCRIPT["scenarios"][scenario]}
        for scenario in recording["scenarios"].split()
    ]
    with Server(Model(SCRIPT["prompts"])) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        if whole := [c for c in conversations if c["scenario"] != "cut"]:
            run(command, whole, server, work, {})
        if cut := [c for c in conversations if c["scenario"] == "cut"]:
            run(command, cut, server, work, {"OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT": LENGTH_LIMIT})
        server.shutdown()

    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for number, (suffix, body) in enumerate(server.exports, 1):
        (folder / f"{number:03}.{suffix}").write_bytes(scrub(body, work))
    expected = {
        "producer": recording["producer"],
        "notes": recording["notes"],
        "conversations": [right_answers(conversation, recording) for conversation in conversations],
    }
    (folder / "expected.json").write_text(json.dumps(expected, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    print(f"{name}: {len(server.exports)} requests, {sum(len(body) for _, body in server.exports) // 1000} KB")


def main() -> None:
    recordings = tomllib.loads((HERE / "recordings.toml").read_text(encoding="utf-8"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True, help="where libraries are installed")
    parser.add_argument("--out", type=Path, default=HERE.parent, help="where recordings are saved")
    parser.add_argument("names", nargs="+", choices=list(recordings), metavar="NAME")
    args = parser.parse_args()
    for name in args.names:
        record(name, recordings[name], args.work.resolve(), args.out / name)


if __name__ == "__main__":
    main()
