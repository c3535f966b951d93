"""Writes the commands and options of the man page."""

import re

from help_text import Argument, Command


def escaped(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    text = re.sub(r"`([^`]*)`", r"\\fB\1\\fR", text)
    return re.sub(r"(?m)^\.", r"\\&.", text)


def sentence(text: str) -> str:
    return text if text.endswith(".") else f"{text}."


def entry(argument: Argument) -> str:
    names = ", ".join(rf"\fB{escaped(each)}\fR" for each in argument.spellings)
    value = rf"\fI{escaped(argument.value)}\fR" if argument.value else ""
    head = value if argument.value == argument.name else f"{names} {value}".strip()
    notes = [sentence(argument.description)]
    if argument.required and argument.value != argument.name:
        notes.append("Required.")
    for words, others in (("Needs", argument.needs), ("Not with", argument.excludes)):
        if others:
            notes.append(f"{words} {', '.join(f'`{other}`' for other in others)}.")
    return f".TP\n{head}\n{escaped(' '.join(notes))}"


def section(command: Command) -> str:
    options = [each for each in command.options if each.name != "--help"]
    usage = command.usage if options else command.usage.replace(" [OPTIONS]", "")
    parts = [f'.SS "{escaped(usage)}"', escaped(sentence(command.summary))]
    parts += map(entry, command.positionals + options)
    if command.footer:
        parts += [".PP", escaped(command.footer)]
    return "\n".join(parts)


def man_page(root: Command) -> dict[str, str]:
    return {
        "OPTIONS": "\n".join(map(entry, root.common_options + root.options)),
        "COMMANDS": "\n".join(section(each) for each in root.walk() if not each.commands),
    }
