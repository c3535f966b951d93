#!/usr/bin/env python3
"""The sample judge: three plain rules. It reads the question on stdin, and answers on stdout.

It knows only the rubric lines in RULES, and passes nothing if the rubric has others.
Put your own rules here, or a call to a model.
"""

import json
import re
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple


class Fault(NamedTuple):
    quote: str
    fault: str


SENTENCE = re.compile(r"""\S.*?(?:[.!?]["'”’]*(?=\s|$)|[。！？][”’」』]*|(?=\n\n)|\Z)""", re.DOTALL)
DEATH = re.compile(r"\b([A-Z][a-z]+)\s+(?:died|drowned|was\s+dead|was\s+killed)\b")
NOT_NAMES = {"He", "She", "It", "They", "We", "You", "Who", "Nobody", "Someone", "Many", "One"}
ACTS = "said|asked|answered|called|shouted|whispered|laughed|smiled|nodded|walked|ran|opened|took"
DRAFTING_NOTE = re.compile(r"\bTKT?K?\b|\[(?:note|fix|check|insert)\b[^\]]*\]", re.IGNORECASE)


def sentences(text: str) -> Iterator[str]:
    for match in SENTENCE.finditer(text):
        yield " ".join(match.group().split())


def acts_after_death(text: str) -> Iterator[Fault]:
    dead: set[str] = set()
    for sentence in sentences(text):
        for name in sorted(dead):
            if re.search(rf"\b{name} (?:{ACTS})\b|\b(?:said|asked) {name}\b", sentence):
                yield Fault(sentence, f"{name} acts after dying.")
        dead |= set(DEATH.findall(sentence)) - NOT_NAMES


def drafting_notes(text: str) -> Iterator[Fault]:
    for match in DRAFTING_NOTE.finditer(text):
        yield Fault(match.group(), "A drafting note is left in.")


def repeated_sentences(text: str) -> Iterator[Fault]:
    previous = ""
    for sentence in sentences(text):
        # Short ones are repeated for effect.
        if sentence == previous and len(sentence) > 25:
            yield Fault(sentence, "A sentence is repeated.")
        previous = sentence


RULES: dict[str, Callable[[str], Iterator[Fault]]] = {
    "No one speaks or acts after dying.": acts_after_death,
    "No drafting note is left in the text.": drafting_notes,
    "No sentence is repeated back to back.": repeated_sentences,
}


def review(text: str, rubric: list[str]) -> dict[str, object]:
    known = [rule for rule in rubric if rule in RULES]
    faults = {rule: list(RULES[rule](text)) for rule in known}
    evidence = [fault._asdict() for found in faults.values() for fault in found]
    unknown = [rule for rule in rubric if rule not in RULES]
    if unknown and not evidence:
        # No answer is better than a pass on a rule that nobody checked.
        sys.exit(f"The sample judge knows only its three rules. A model can check: {unknown[0]}")
    reasons = [f"It breaks the rule: {rule}" for rule in known if faults[rule]]
    reasons = reasons or [f"No fault found; rules checked: {len(known)}."]
    reasons += [f"Not checked: {rule}" for rule in unknown]
    verdict = "reject" if evidence else "pass"
    return {"reason": " ".join(reasons), "evidence": evidence, "verdict": verdict}


def main() -> None:
    question = json.load(sys.stdin.buffer)["question"]
    rubric = question["rubric"]
    lines = rubric if isinstance(rubric, list) else [rubric]
    print(json.dumps(review(question["input"]["text"], [str(line) for line in lines])))


if __name__ == "__main__":
    main()
