"""Uses an installed bailiff-runtime from the folder of `bailiff init`, for try_pip.sh."""

import json
import os
import shutil
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import bailiff

CERTIFICATE = Path("/trial/mock.pem")
AUTHORITIES = {
    "Debian": Path("/etc/ssl/certs/ca-certificates.crt"),
    "Fedora": Path("/etc/pki/tls/certs/ca-bundle.crt"),
    "SUSE": Path("/etc/ssl/ca-bundle.pem"),
    "Alpine": Path("/etc/ssl/cert.pem"),
}


def holds(claim: str, is_true: bool) -> None:
    if not is_true:
        sys.exit(f"Failed: {claim}")
    print(f"ok: {claim}", flush=True)


def try_the_calls() -> None:
    standings = [item.standing for item in bailiff.status("gate.yaml")]
    holds("status has the command's verdicts", standings == ["pass", "pass", "reject"])
    holds("run agrees", [item.standing for item in bailiff.run("gate.yaml")] == standings)
    slip = "The ferry left the harbour at dawn. " * 2
    holds("judge finds a slip", bailiff.judge("gate.yaml", slip).standing == "reject")

    chapters = sorted(Path("chapters").iterdir())
    labels = zip(chapters, ["pass", "pass", "reject"], strict=True)
    Path("labels.csv").write_text("item,label\n" + "".join(f"{a},{b}\n" for a, b in labels))
    Path("labelled.yaml").write_text(Path("gate.yaml").read_text() + "labels: labels.csv\n")
    (judge,) = bailiff.measure("labelled.yaml")
    holds("measure finds that the judge agrees", (judge.labelled, judge.accuracy) == (3, 1))

    # glibc loads its converters at run time, from the host.
    Path("gbk.txt").write_bytes("渡船准时开了。".encode("gbk"))
    done = subprocess.run(["bailiff", "run", "gate.yaml", "gbk.txt", "--encoding", "gbk"])
    holds("a text in GBK is read", done.returncode == 0)


class Model(BaseHTTPRequestHandler):
    def log_message(self, *arguments: object) -> None:
        pass

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        message = {"role": "assistant", "content": '{"reason": "Fine.", "verdict": "pass"}'}
        body = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def ask_over_https(port: int, **environment: str) -> subprocess.CompletedProcess[str]:
    route = {"name": "mock", "kind": "openai", "classes": ["reviewer"], "model": "mock"}
    route["base_url"] = f"https://127.0.0.1:{port}/v1"
    contract = {"type": "object", "properties": {"verdict": {"enum": ["pass", "reject"]}}}
    Path("https.yaml").write_text(json.dumps({"routes": [route]}))
    Path("plain.yaml").write_text(json.dumps({"rubric": ["Is fine."], "return_contract": contract}))
    shutil.rmtree("https-data", ignore_errors=True)
    command = [
        "bailiff",
        "--config=https.yaml",
        "--data=https-data",
        "run",
        "plain.yaml",
        "bible.md",
    ]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=120
    )


def try_https() -> None:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(CERTIFICATE, CERTIFICATE.with_suffix(".key"))
    mock = HTTPServer(("127.0.0.1", 0), Model)
    mock.socket = tls.wrap_socket(mock.socket, server_side=True)
    threading.Thread(target=mock.serve_forever, daemon=True).start()

    refused = ask_over_https(mock.server_port)
    print(refused.stdout + refused.stderr)
    holds("an unknown certificate is refused", "certificate" in refused.stdout + refused.stderr)
    holds("and gives no verdict", refused.returncode == 3)

    for folder in ("/etc/ssl", "/etc/pki", "/usr/lib/ssl"):
        shutil.rmtree(folder, ignore_errors=True)
    for system, path in AUTHORITIES.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CERTIFICATE, path)
        done = ask_over_https(mock.server_port)
        holds(f"HTTPS works with authorities only at {system}'s path", done.returncode == 0)
        path.unlink()
    done = ask_over_https(mock.server_port, SSL_CERT_FILE=str(CERTIFICATE))
    holds("HTTPS works with SSL_CERT_FILE alone", done.returncode == 0)


if __name__ == "__main__":
    if __file__ != "/trial/try_installed.py":
        sys.exit("This deletes the system's certificates. Use scripts/try-fresh wheel.")
    try_the_calls()
    try_https()
