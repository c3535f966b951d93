#!/usr/bin/env python3
"""A reviewer made of three plain rules. It reads a packet on stdin and answers on stdout.

It knows only the rubric lines in RULES, and says which others it did not check.
Put your own rules here, or a call to a model.
"""

import json
import re
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple


class Fault(NamedTuple):
    offset: int
    quote: str
    explanation: str


SENTENCE = re.compile(r"""\S.*?(?:[.!?]["'”’]*(?=\s|$)|[。！？][”’」』]*|(?=\n\n)|\Z)""", re.DOTALL)
DEATH = re.compile(r"\b([A-Z][a-z]+)\s+(?:died|drowned|was\s+dead|was\s+killed)\b")
NOT_NAMES = {"He", "She", "It", "They", "We", "You", "Who", "Nobody", "Someone", "Many", "One"}
ACTS = "said|asked|answered|called|shouted|whispered|laughed|smiled|nodded|walked|ran|opened|took"
DRAFTING_NOTE = re.compile(r"\bTKT?K?\b|\[(?:note|fix|check|insert)\b[^\]]*\]", re.IGNORECASE)


def sentences(text: str) -> Iterator[tuple[int, str]]:
    for match in SENTENCE.finditer(text):
        yield match.start(), " ".join(match.group().split())


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def acts_after_death(text: str) -> Iterator[Fault]:
    died_on: dict[str, int] = {}
    for offset, sentence in sentences(text):
        for name, line in died_on.items():
            if re.search(rf"\b{name} (?:{ACTS})\b|\b(?:said|asked) {name}\b", sentence):
                yield Fault(offset, sentence, f"{name} acts after dying on line {line}")
        for name in set(DEATH.findall(sentence)) - NOT_NAMES:
            died_on.setdefault(name, line_at(text, offset))


def drafting_notes(text: str) -> Iterator[Fault]:
    for match in DRAFTING_NOTE.finditer(text):
        yield Fault(match.start(), match.group(), "a drafting note is left in")


def repeated_sentences(text: str) -> Iterator[Fault]:
    previous = ""
    for offset, sentence in sentences(text):
        # Short ones are repeated for effect.
        if sentence == previous and len(sentence) > 25:
            yield Fault(offset, sentence, "a sentence is repeated")
        previous = sentence


RULES: dict[str, Callable[[str], Iterator[Fault]]] = {
    "No one speaks or acts after dying.": acts_after_death,
    "No drafting note is left in the text.": drafting_notes,
    "No sentence is repeated back to back.": repeated_sentences,
}


def review(text: str, rubric: list[str]) -> dict[str, object]:
    known = [rule for rule in rubric if rule in RULES]
    if not known:
        # No answer is better than a pass that checked nothing.
        sys.exit("review.py knows none of the rubric's lines; add them to its RULES.")
    faults = [(rule, fault) for rule in known for fault in RULES[rule](text)]
    evidence = [
        {"rule": rule, "line": line_at(text, fault.offset), "quote": fault.quote}
        for rule, fault in faults
    ]
    findings = [f"Line {line_at(text, fault.offset)}: {fault.explanation}." for _, fault in faults]
    findings = findings or [f"No fault found; rules checked: {len(known)}."]
    findings += [f"Not checked: {rule}" for rule in rubric if rule not in RULES]
    verdict = "reject" if faults else "pass"
    return {"reason": " ".join(findings), "evidence": evidence, "verdict": verdict}


def main() -> None:
    question = json.load(sys.stdin.buffer)["question"]
    rubric = question["rubric"]
    lines = rubric if isinstance(rubric, list) else [rubric]
    print(json.dumps(review(question["input"]["text"], [str(line) for line in lines])))


if __name__ == "__main__":
    main()
