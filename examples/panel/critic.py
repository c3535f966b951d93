#!/usr/bin/env python3
"""A reviewer that looks for one kind of fault, whatever the rubric says: `surface` or `plot`."""

import json
import re
import sys

# A pattern whose group `quote` is the evidence, the reason to reject, and the reason to pass.
CHECKS = {
    "surface": (
        r"(?P<quote>\bTK\b|\[(?:note|fix|check|insert)\b[^\]]*\])",
        "A drafting note is left in.",
        "The copy is clean.",
    ),
    "plot": (
        r"(?s)\b([A-Z][a-z]+) died\b.*?(?P<quote>\b\1 (?:said|asked|laughed|walked)\b[^.]*\.)",
        "A dead character is back on stage.",
        "The dead stay dead.",
    ),
}


def main() -> None:
    pattern, fault, praise = CHECKS[sys.argv[1]]
    text = json.load(sys.stdin.buffer)["question"]["input"]["text"]
    evidence = [{"quote": match["quote"]} for match in re.finditer(pattern, text)]
    reason, verdict = (fault, "reject") if evidence else (praise, "pass")
    print(json.dumps({"reason": reason, "evidence": evidence, "verdict": verdict}))


if __name__ == "__main__":
    main()
