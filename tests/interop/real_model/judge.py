"""Has a model behind llama.cpp's server judge the example chapters, and reports what came of it.

It succeeds if every chapter gets a valid verdict that is consumed, be that right or wrong, and if
none gets a pass from a server whose context is too short for it.

Usage: judge.py BAILIFF LLAMA_SERVER MODEL_FILE
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[3] / "examples"
# It runs in a network namespace of its own, where every port is free.
PORT = 8080
ROUTE = {
    "name": "local",
    "kind": "openai",
    "classes": ["reviewer"],
    "base_url": f"http://127.0.0.1:{PORT}/v1",
    "model": "SmolLM2-135M-Instruct",
    "concurrency": 1,
    "max_output_tokens": 400,
    "timeout_ms": 600_000,
}


def await_health(server, log):
    while server.poll() is None:
        try:
            return urllib.request.urlopen(f"http://127.0.0.1:{PORT}/health").close()
        except OSError:
            time.sleep(0.2)
    sys.exit(f"The server ended:\n{log.read_text()}")


def report(view):
    result = view["result"]
    print(f"\n{view['resource_id']}: {view['state']}", *view["flags"])
    for attempt in view["attempts"]:
        ending = attempt["code"] or attempt["status"]
        print(f"  {ending}: {attempt['provenance']['model']}, {attempt['usage']}")
        if attempt["detail"]:
            print(f"    {attempt['detail']}")
    if result:
        print(f"  {json.dumps(result['output'])}")


def verdicts_in(bailiff, folder):
    for name in ("gate.yaml", "bible.md"):
        shutil.copy(EXAMPLES / name, folder)
    shutil.copytree(EXAMPLES / "chapters", folder / "chapters")
    (folder / "bailiff.yaml").write_text(json.dumps({"routes": [ROUTE]}))
    subprocess.run([bailiff, "doctor"], cwd=folder, check=True)
    run = [bailiff, "run", "gate.yaml", "chapters", "--json"]
    printed = subprocess.run(run, cwd=folder, stdout=subprocess.PIPE, check=False).stdout
    views = [json.loads(line) for line in printed.splitlines()]
    for view in views:
        report(view)
    print(flush=True)
    subprocess.run([bailiff, "check"], cwd=folder, check=True)
    return views


def judge(bailiff, llama_server, model_file, context_tokens):
    command = [llama_server, "--model", model_file, "--alias", ROUTE["model"]]
    command += ["--host", "127.0.0.1", "--port", str(PORT)]
    command += ["--threads", "1", "--parallel", "1", "--ctx-size", str(context_tokens)]
    print(f"\nWith a context of {context_tokens} tokens:", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "server.log")
        with log.open("wb") as file, subprocess.Popen(command, stdout=file, stderr=file) as server:
            try:
                await_health(server, log)
                return verdicts_in(bailiff, Path(scratch))
            finally:
                server.terminate()


def main(*programs):
    chapters = len(list((EXAMPLES / "chapters").iterdir()))
    consumed = sum(view["state"] == "consumed" for view in judge(*programs, 2048))
    print(f"{consumed} of {chapters} chapters have a valid, consumed verdict.")
    views = judge(*programs, 256)
    unpassed = sum(
        bool(view["attempts"]) and (view["result"] or {}).get("polarity") != "positive"
        for view in views
    )
    print(f"{unpassed} of {chapters} chapters were asked, and have no pass.")
    return 0 if consumed == unpassed == chapters else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
