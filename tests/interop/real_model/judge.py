"""Has a model behind llama.cpp's server judge the example chapters, and reports what came of it.

It succeeds if every chapter gets a valid verdict that is consumed, be that right or wrong.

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


def judge(bailiff, folder):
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
    consumed = sum(view["state"] == "consumed" for view in views)
    chapters = len(list((folder / "chapters").iterdir()))
    print(f"{consumed} of {chapters} chapters have a valid, consumed verdict.")
    return 0 if consumed == chapters else 1


def main(bailiff, llama_server, model_file):
    command = [llama_server, "--model", model_file, "--alias", ROUTE["model"]]
    command += ["--host", "127.0.0.1", "--port", str(PORT)]
    command += ["--threads", "1", "--parallel", "1", "--ctx-size", "2048"]
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "server.log")
        with log.open("wb") as file, subprocess.Popen(command, stdout=file, stderr=file) as server:
            try:
                await_health(server, log)
                return judge(bailiff, Path(scratch))
            finally:
                server.terminate()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
