#!/usr/bin/env python3
"""Two judges of a shop's replies: `cheap` knows some words, and `careful` some phrases too.

Neither understands a reply, so both make mistakes. `bailiff measure` shows how many.
"""

import json
import re
import sys

RUDE = "It is rude, or blames the customer."
PRYING = "It asks for a secret."
UNHELPFUL = "It gives no answer and no next step."

# A fault, and the pattern that is taken for it.
WORDS = [
    (RUDE, r"stupid|idiot|lazy|ridiculous|obviously|whatever|learn to|stop bothering"),
    (RUDE, r"your (own )?fault"),
    (PRYING, r"PIN|CVV|security code"),
    (UNHELPFUL, r"no idea|not our problem"),
]
PHRASES = [
    (RUDE, r"you (should have|must have|forgot)|calm down|read the \w+|already told you"),
    (PRYING, r"(send|tell|give|confirm|reply with)\b[^.?!]* your [\w ]*(password|card number)"),
    (UNHELPFUL, r"maybe|who knows|we will see|(cannot|can't) (say|help)|ask someone else"),
]
JUDGES = {"cheap": WORDS, "careful": WORDS + PHRASES}


def main() -> None:
    reply = json.load(sys.stdin.buffer)["question"]["input"]["reply"]
    evidence = [
        {"quote": match.group(), "fault": fault}
        for fault, pattern in JUDGES[sys.argv[1]]
        if (match := re.search(rf"\b(?:{pattern})\b", reply, re.IGNORECASE))
    ]
    reason, verdict = (evidence[0]["fault"], "reject") if evidence else ("No fault found.", "pass")
    print(json.dumps({"reason": reason, "evidence": evidence, "verdict": verdict}))


if __name__ == "__main__":
    main()
