"""Writes each shell's table of commands, options and values."""

import re
from shlex import quote

from help_text import Argument, Command, Takes


def bash(root: Command) -> dict[str, str]:
    def offer(option: Argument) -> str:
        return quote(
            " ".join(["choice", *option.choices]) if option.choices else option.takes.value
        )

    def case(command: Command) -> str:
        options = command.options + command.common_options
        values = " ".join(f"[{each.name}]={offer(each)}" for each in options if each.value)
        return (
            f"    {quote(' '.join(command.path))})\n"
            f"      commands={quote(' '.join(each.path[-1] for each in command.commands))}\n"
            f"      options={quote(' '.join(each.name for each in options))}\n"
            f"      values=({values})\n"
            f"      takes='{command.takes.value}' ;;"
        )

    return {"COMMANDS": "\n".join(map(case, root.walk()))}


ZSH_ACTIONS = {
    Takes.TEXT: " ",
    Takes.FILE: "_files",
    Takes.FOLDER: "_path_files -/",
    Takes.PROGRAM: "_command_names -e",
}


def zsh(root: Command) -> dict[str, str]:
    def escaped(text: str) -> str:
        return re.sub(r"([][:\\])", r"\\\1", text)

    def value(argument: Argument) -> str:
        action = f"({' '.join(argument.choices)})" if argument.choices else None
        return f":{escaped(argument.value or '')}:{action or ZSH_ACTIONS[argument.takes]}"

    def option(argument: Argument) -> str:
        others = " ".join(each for each in argument.excludes if each.startswith("-"))
        prefix = (f"({others})" if others else "") + ("*" if argument.repeats else "")
        description = f"[{escaped(argument.description)}]"
        suffix = f"={description}{value(argument)}" if argument.value else description
        return prefix + argument.name + suffix

    def positional(argument: Argument) -> list[str]:
        if argument.takes == Takes.PROGRAM:
            return [value(argument), "*:ARGUMENT:_files"]
        return [("*" if argument.repeats else "" if argument.required else ":") + value(argument)]

    def case(command: Command) -> str:
        arrays = {
            "specs": [
                *map(option, command.options + command.common_options),
                *(spec for each in command.positionals for spec in positional(each)),
            ],
            "subcommands": [f"{each.path[-1]}:{each.summary}" for each in command.commands],
        }
        lines = [f"    {quote(' '.join(command.path))})"]
        for name, items in arrays.items():
            if items:
                lines += [f"      {name}=(", *(f"        {quote(i)}" for i in items), "      )"]
        return "\n".join([*lines, "      ;;"])

    return {"COMMANDS": "\n".join(map(case, root.walk()))}


FISH_OFFERS = {
    Takes.TEXT: "-f",
    Takes.FILE: "-F",
    Takes.FOLDER: "-f -a '(__fish_complete_directories)'",
    Takes.PROGRAM: "-F -a '(__fish_complete_command)'",
}


def fish(root: Command) -> dict[str, str]:
    def option(argument: Argument) -> str:
        offer = FISH_OFFERS[argument.takes]
        if argument.choices:
            offer = f"-f -a {quote(' '.join(argument.choices))}"
        value = f" -r {offer}" if argument.value else ""
        return f"-l {argument.name.removeprefix('--')}{value} -d {quote(argument.description)}"

    rules = [option(each) for each in root.common_options]
    for command in root.walk():
        own = [f"-a {each.path[-1]} -d {quote(each.summary)}" for each in command.commands]
        own += map(option, command.options)
        if command.takes != Takes.TEXT:
            own.append(FISH_OFFERS[command.takes])
        condition = quote(" ".join(["__bailiff_is_at", *command.path]))
        rules += [f"-n {condition} {rule}" for rule in own]
    return {
        "PATHS": " ".join(quote(" ".join(each.path)) for each in root.walk() if each.path),
        "VALUED": " ".join(each.name for each in root.common_options if each.value),
        "COMMANDS": "\n".join(f"complete -c bailiff {rule}" for rule in rules),
    }
