"""One call: turns its arguments into a command of the program, and reads what that gives."""

import contextlib
import hashlib
import os
import re
import tempfile
import traceback
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, TypedDict

from .._json import encode
from .._problem import Problem
from .config import with_routes
from .desk import Desk
from .folder import DataFolder, nearest_config
from .judges import Function, Judge
from .program import Command, Ending, Slot, find_program, nameless, values_in
from .progress import find_screen
from .results import Item, Items, Measurement
from .rows import Table

FilePath = str | os.PathLike[str]
Gate = FilePath | Mapping[str, Any]

# Not a hash of the dict: an edit would then start a new history and a new budget, and a reject
# would be asked again after any change of a setting.
_DICT_GATE = "python"
_LONGEST_NAME_BYTES = 200
# The program cannot tell a nameless file from a text, and replaces only what looks like a report.
_EARLIER_REPORT = b'{"resource_id":null,"standing":null,"findings":[],"handoff_id":null}\n'


class Options(TypedDict, total=False):
    judge: Function | Judge | Mapping[str, Function | Judge] | None
    config: FilePath | None
    data: FilePath | None
    encoding: str | None


class Call(contextlib.ExitStack):
    """`flags` become the program's options. It holds what the command needs until it is left."""

    def __init__(self, gate: Gate, options: Options, **flags: object) -> None:
        super().__init__()
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"This call takes no option called {min(unknown)}.")
        find_program()
        named, data = options.get("config"), options.get("data")
        self._config_is_named = named is not None
        self._config = nearest_config() if named is None else Path(named)
        beside = self._config.parent if self._config else Path()
        self._folder = DataFolder(beside / ".bailiff" if data is None else Path(data))
        self.judges = _judges_in(options.get("judge"), gate)
        self._flags = _words_for(flags)
        self._ledger: Any = flags.get("ledger")
        self._place = {"config": named, "data": data}
        self._table: Table | None = None
        self._errors: Mapping[str, BaseException] = {}
        self._command = Command(_words_for({"encoding": options.get("encoding")}))
        if isinstance(gate, Mapping):
            name = gate.get("task_or_gate") or _DICT_GATE
            stdin = encode({**gate, "task_or_gate": name})
            self._command = replace(self._command, operands=["-"], stdin=stdin)
        elif isinstance(gate, str | os.PathLike):
            self._add_operand(gate)
        else:
            raise TypeError(
                f"A gate is a file's path or a dict, and not a {type(gate).__name__}. "
                'The smallest is {"rubric": ["No stock openings."]}.'
            )

    def add_sources(self, sources: Sequence[Any], name: str) -> None:
        if not re.fullmatch(r"[^/#\0-\x1f]+", name) or len(name.encode()) > _LONGEST_NAME_BYTES:
            raise ValueError("name must be a short name for the rows, with no / or #.")
        tables = [source for source in sources if not isinstance(source, str | os.PathLike)]
        for source in sources:
            if isinstance(source, str | os.PathLike):
                self._add_operand(source)
            elif self._table is None:
                self._table = Table(tables)
                self._add_content(f"{name}.jsonl", self._table.content())

    def add_text(self, text: str | Mapping[str, Any]) -> None:
        """It is named after its content, so that each text is an item of its own."""
        if isinstance(text, str):
            # With the mark, the program reads it as UTF-8 whatever the encoding of the files.
            content, ending = ("\ufeff" + text.removeprefix("\ufeff")).encode(), "txt"
        elif isinstance(text, Mapping):
            self._table = Table([[text]])
            content, ending = self._table.content(), "jsonl"
        else:
            raise TypeError(
                f"judge takes a str, or a dict that is one row, and not a {type(text).__name__}. "
                "For a file or a table, call run."
            )
        self._add_content(f"{hashlib.sha256(content).hexdigest()[:16]}.{ending}", content)

    def _add_operand(self, path: FilePath) -> None:
        word = os.fsdecode(path)
        # The program would take that for stdin.
        operands = [*self._command.operands, "./-" if word == "-" else word]
        self._command = replace(self._command, operands=operands)

    def _add_content(self, name: str, content: bytes) -> None:
        self._command = self._command.adding(source=self.enter_context(nameless(content)).fileno())
        self._add_operand(self.enter_context(self._folder.lend_name(name)))

    def items(self, verb: str) -> Items:
        """Of `run` or `status`. Only the report has both the standing and the reason."""
        scratch = self.enter_context(tempfile.TemporaryDirectory(prefix="bailiff-"))
        if verb == "run":
            self._check_classes(scratch)
        report = self.enter_context(nameless(_EARLIER_REPORT))
        link = Path(scratch, "report.jsonl")
        link.symlink_to(Slot.REPORT.path)
        self._command = self._command.adding(f"--report={link}", report=report.fileno())
        stdout, ending = self._carry_out(verb)
        outputs = {_key(it): it["result"]["output"] for it in values_in(stdout) if it.get("result")}
        standings = map(_standing_in, values_in(report))
        items = [self._item(it, outputs) for it in standings if it["resource_id"] is not None]
        if not items:
            raise Problem("store_unavailable", "\n".join(ending.notes))
        return Items(items, ending.notes, self._table.index if self._table else None)

    def measurement(self, judges: Sequence[str]) -> Measurement:
        measured = {part.strip() for judge in judges for part in re.split("[+,]", judge)}
        if idle := self.judges.keys() - measured:
            raise ValueError(f"judge= has the class {min(idle)!r}, and judges= does not. Add it.")
        self._flags += [f"--judges={judge}" for judge in judges]
        stdout, ending = self._carry_out("measure")
        return Measurement(list(values_in(stdout)), ending.notes, ending.status == 0)

    def _item(self, members: dict[str, Any], outputs: Mapping[Any, Any]) -> Item:
        item = Item.model_validate(members | {"output": outputs.get(_key(members))})
        if item.standing == "failed" and (error := self._errors.get(item.fingerprint)):
            item.error = error
            item.reason = f"The judge raised {traceback.format_exception_only(error)[-1].strip()}"
        return item

    def _carry_out(self, verb: str) -> tuple[IO[bytes], Ending]:
        command = self._command.adding(*self._flags)
        if self.judges:
            command = self._with_functions(command)
            # Mending a function is the reason to call again.
            if verb != "status" and "--retry-failed" not in self._flags:
                command = command.adding("--retry-failed")
        else:
            command = command.adding(*_words_for(self._place))
            if verb != "status":
                self.enter_context(self._folder.shared())
        stdout = self.enter_context(nameless())
        with self._naming_lost_columns():
            return stdout, command.run([verb], stdout, find_screen())

    def _with_functions(self, command: Command) -> Command:
        self.enter_context(self._folder.alone())
        desk = self.enter_context(Desk(self.judges))
        self._errors = desk.errors
        config = with_routes(self._config, self._config_is_named, desk.routes())
        return replace(command, variables=desk.variables).adding(
            *_words_for({"config": Slot.CONFIG.path, "data": self._folder.path}),
            config=self.enter_context(nameless(encode(config))).fileno(),
            listener=desk.listener.fileno(),
        )

    def _check_classes(self, scratch: str) -> None:
        """With a function for the wrong class, the texts would go to the config's route.

        The gate asks a class if a dry run, in which only that class has a price, costs something.
        """
        if not self.judges:
            return
        # Its entries are no texts, and must not answer the trial's questions.
        ledger = self._ledger or with_routes(self._config, self._config_is_named, []).get("ledger")
        skipped = Path(ledger).name if ledger else None
        for name in self.judges:
            route = {"name": "trial", "kind": "command", "command": ["true"], "classes": [name]}
            priced = {"routes": [route | {"price": {"per_call": 1}}]}
            with nameless(encode(priced)) as config, self._naming_lost_columns():
                place = _words_for(
                    {"config": Slot.CONFIG.path, "data": scratch, "exclude": skipped}
                )
                trial = self._command.adding("--dry-run", *place, config=config.fileno())
                (estimate,) = trial.values("run")
            if not estimate["most"]["usd"]:
                raise Problem(
                    "bad_input",
                    f"The function is for the class {name!r}, with no capabilities, and the gate "
                    "asks no such judge. Nothing was asked. Name the gate's target_worker_class, "
                    'or a seat of its panel: judge={"CLASS": function}.',
                )

    @contextlib.contextmanager
    def _naming_lost_columns(self) -> Iterator[None]:
        try:
            yield
        except Problem as problem:
            for column, kind in self._table.left_out.items() if self._table else ():
                problem.add_note(
                    f"The column {column!r} is left out, as it holds a value of type {kind}."
                )
            raise


def _judges_in(given: Any, gate: Gate) -> dict[str, Judge]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        own_class = gate.get("target_worker_class") if isinstance(gate, Mapping) else None
        given = {own_class or "reviewer": given}
    # One function in two classes is one judge, and must not vote twice.
    judges = {id(it): it if isinstance(it, Judge) else Judge(it) for it in given.values()}
    if len({judge.name for judge in judges.values()}) < len(judges):
        raise ValueError("Two judges have one name. Give each its own: Judge(function, name=...).")
    return {name: judges[id(it)] for name, it in given.items()}


def _words_for(flags: Mapping[str, object]) -> list[str]:
    return [
        "--" + name.replace("_", "-") + ("" if value is True else f"={_word(value)}")
        for name, value in flags.items()
        if value is not None and value is not False
    ]


def _word(value: object) -> str:
    if isinstance(value, float):
        return f"{value:f}"  # The program reads no exponent.
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)


def _key(line: Mapping[str, Any]) -> tuple[str, str, str]:
    """An appeal, or a second judge, answers at GATE#SOMETHING."""
    return line["resource_id"], line["task_or_gate"].partition("#")[0], line["fingerprint"]


def _standing_in(line: Mapping[str, Any]) -> dict[str, Any]:
    """A row's own columns come first. Where one has a name of ours, ours has a prefix."""
    members = [(re.sub("^(bailiff_)+", "", name), value) for name, value in line.items()]
    start = max(place for place, (name, _) in enumerate(members) if name == "resource_id")
    return dict(members[start:])
