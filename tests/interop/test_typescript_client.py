"""The TypeScript client, as a user gets it: packed, and installed outside the checkout."""

import contextlib
import hashlib
import json
import re
import shutil
import signal
import ssl
import subprocess

import pytest
from harness import CHECKOUT, DEADLINE_S, Command, outside_data, statuses, wait_until
from packages import NODE, NODE_MODULES, OLDEST_NODE, PATH
from server import Server, reserve_port

SOURCE = CHECKOUT / "clients/typescript"
NPM = NODE_MODULES / "npm/bin/npm-cli.js"
TSC = NODE_MODULES / "@typescript/native/bin/tsc"
NODES = {"node-20": OLDEST_NODE, "node-22": NODE}
# The random questions of values.test.js set these.
PERMISSIONS = ("9", "10", "：", "😀", "__proto__")


class App:
    """A folder in which Node runs."""

    def __init__(self, folder):
        self.folder = folder
        self.commands = []

    def start(self, *arguments, node=OLDEST_NODE, **variables):
        process = subprocess.Popen(
            [node, *arguments],
            cwd=self.folder,
            env={"PATH": PATH, "HOME": str(self.folder.parent), **variables},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self.commands.append(Command(process))
        return self.commands[-1]

    def run(self, *arguments, **options):
        command = self.start(*arguments, **options)
        # A busy machine may need longer for a whole file of tests than for one step.
        wait_until(lambda: not command.running, f"the end of {arguments}", 3 * DEADLINE_S)
        assert command.process.returncode == 0, command.stdout.whole() + command.stderr.whole()
        return command.stdout.whole()

    def evaluate(self, script, *arguments, **options):
        return self.run("--input-type=module", "--eval", script, "--", *arguments, **options)

    def npm(self, *arguments):
        return self.run(NPM, *arguments, "--offline", "--no-audit", "--no-update-notifier")

    def close(self):
        while self.commands:
            process = self.commands.pop().process
            process.kill()
            process.wait()
            process.stdin.close()


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A user's project that has installed the tarball, with the client's own tests beside it."""
    root = tmp_path_factory.mktemp("typescript")
    clone, app = root / "clone", root / "app"
    shutil.copytree(SOURCE, clone, ignore=shutil.ignore_patterns("node_modules", "dist", "*.tgz"))
    (clone / "node_modules").symlink_to(NODE_MODULES)
    with contextlib.closing(App(clone)) as packer:
        tarball = clone / packer.npm("pack").split()[-1]

    # These stand in for the registry. npm removes any that the package does not ask for.
    for name in ("lossless-json", "zod"):
        shutil.copytree(NODE_MODULES / name, app / "node_modules" / name)
    (app / "package.json").write_text('{"type": "module"}')
    with contextlib.closing(App(app)) as user:
        user.npm("install", tarball)
    shutil.copytree(SOURCE / "tests", app, dirs_exist_ok=True)
    return app


@pytest.fixture
def app(installed):
    with contextlib.closing(App(installed)) as app:
        yield app


def reaching(server, token=None):
    return {"BAILIFF_URL": server.url, "BAILIFF_TOKEN": token or server.admin.token}


def examples():
    """The manual's programs: the manager, the worker, and the one about numbers."""
    page = (CHECKOUT / "docs/reference/typescript.md").read_text()
    return re.findall(r"^```ts\n(.*?)^```", page, re.S | re.M)


@pytest.mark.parametrize("node", NODES)
@pytest.mark.parametrize("suite", sorted(path.name for path in SOURCE.glob("tests/*.test.js")))
def test_the_typescript_suite_passes(app, project, server, suite, node):
    server.start()
    scopes = ["admin", *(f"grant:{name}" for name in PERMISSIONS)]
    options = [f"--scope={scope}" for scope in scopes]
    token = project.bailiff("token", "create", "suite", *options).stdout.strip()
    with reserve_port() as refusing:
        report = app.run(
            "--test-reporter=tap",
            suite,
            node=NODES[node],
            REFUSING_URL=f"http://127.0.0.1:{refusing.getsockname()[1]}",
            **reaching(server, token),
        )
    assert re.search(r"^# pass [1-9]\d*\n# fail 0\n# cancelled 0$", report, re.M), report
    server.assert_sound()


@pytest.mark.parametrize("node", NODES)
def test_the_manuals_manager_and_worker_do_the_job_once(app, server, node):
    admin = server.start()
    manager, worker, _ = examples()
    managing = reaching(server, server.caller("manager", "manage").token)
    working = reaching(server, server.caller("worker", "work").token)
    running = app.start("--input-type=module", "--eval", worker, node=NODES[node], **working)

    for status in ("consumed", "already_consumed"):
        printed = app.evaluate(manager, node=NODES[node], **managing)
        assert printed == f"{status} reject A stock opening.\n"
    running.process.send_signal(signal.SIGINT)

    assert running.finish().stderr == ""
    session = admin.get_session(session_id="draft-1")
    assert (session["version"], session["state"]) == (1, {"ch1_passed": False})
    server.assert_sound(handoffs=1, results=1, receipts=1)


def test_the_manuals_numbers_print_what_it_says(app):
    example = examples()[2]
    assert app.evaluate(example).splitlines() == re.findall(r"; // (.*)", example)


def test_a_users_program_and_the_manual_check_against_the_declarations(app):
    names = [f"example-{number}.ts" for number in range(len(examples()))]
    for name, text in zip(names, examples(), strict=True):
        (app.folder / name).write_text(text)
    options = ("--strict", "--noEmit", "--module", "nodenext", "--target", "es2023")
    node_types = ("--typeRoots", NODE_MODULES / "@types", "--types", "node")
    assert app.run(TSC, *options, *node_types, "user.ts", *names) == ""


@pytest.mark.parametrize("successor", ["at the same address", "at another address"])
def test_a_manager_and_a_worker_outlive_their_server(app, project, server, successor):
    server.start()
    with contextlib.closing(Server(project)) as other:
        urls = f"{server.url},http://{other.host}:{other.port}"
        if successor == "at the same address":
            urls, other = server.url, server
        program = app.start("outage.js", urls, **reaching(server))

        def await_line(line):
            wait_until(lambda: line in program.stdout.so_far() or not program.running, line)
            assert program.running, program.stderr.whole()

        await_line("working")
        server.kill()
        program.process.stdin.close()
        await_line("cut off")
        admin = other.start()

        done = program.finish()
        assert done.stderr == ""
        assert done.stdout.count("working") == 1
        assert done.stdout.split("\n")[-2] == "consumed"
        assert statuses(admin.view("survivor")) == ["valid"]
        assert admin.get_session(session_id="draft")["version"] == 1


def test_the_client_speaks_tls_only_to_a_server_that_it_trusts(app, project, server):
    recipe = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    recipe += " -subj /CN=bailiff -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(recipe.split(), cwd=project.folder, check=True, capture_output=True)
    certificate = project.folder / "cert.pem"
    server.tls = ssl.create_default_context(cafile=certificate)
    server.start("--tls-cert", "cert.pem", "--tls-key", "key.pem")
    script = """
        import { Client } from "bailiff-client";
        for (const ca of [process.argv[1], undefined]) {
          const client = new Client(process.env.BAILIFF_URL, { ca, retryForMs: Infinity });
          console.log(await client.getCaller().then(({ name }) => name, String));
        }"""

    trusting, wary = app.evaluate(script, certificate.read_text(), **reaching(server)).splitlines()

    assert trusting == "admin"
    assert re.match("Problem: untrusted_certificate: .*SELF_SIGNED_CERT", wary)


def test_the_client_gives_the_fingerprint_of_every_vector(app):
    file = outside_data("fingerprints.json")
    script = """
        import { readFileSync } from "node:fs";
        import { fingerprint, parseJson } from "bailiff-client";
        for (const { handoff } of parseJson(readFileSync(process.argv[1], "utf8")))
          console.log(fingerprint(handoff));"""
    expected = [vector["fingerprint"] for vector in json.loads(file.read_text())]
    assert app.evaluate(script, file).split() == expected


def test_the_client_hashes_the_canonical_form_of_rfc_8785(app):
    folder = outside_data("jcs")
    inputs = sorted(folder.glob("input/*.json"))
    script = """
        import { readFileSync } from "node:fs";
        import { parseJson, resultHash } from "bailiff-client";
        for (const file of process.argv.slice(1))
          console.log(resultHash(parseJson(readFileSync(file, "utf8"))));"""
    forms = [(folder / "output" / file.name).read_bytes() for file in inputs]
    expected = [f"sha256:{hashlib.sha256(form).hexdigest()}" for form in forms]
    assert expected
    assert app.evaluate(script, *inputs).split() == expected
