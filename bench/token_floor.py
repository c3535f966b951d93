"""Measures how near real tokenizers come to the floor on a prompt's input tokens.

A server that reports fewer tokens than the floor has dropped part of the prompt, so a ratio of
tokens to floor under 1 is a false alarm. Needs the `tokenizers` package, 1.0 or later.

It samples whole chapters, and windows of 300 to 16,000 bytes. The published figures are the lowest
over ten tokenizers: Llama 3 and 4, Qwen, DeepSeek V3, Tekken, o200k, cl100k, SmolLM2, GPT-2 and
XLM-RoBERTa. Their dense texts are 28 that pack tightly, such as rules, code and stock phrases.

Usage: bench/token_floor.py --tokenizers NAME_OR_JSON... --texts FOLDER...
"""

import argparse
import importlib
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

WINDOWS = (300, 1_000, 4_000, 16_000)
BYTES_PER_WINDOW_SIZE = 500_000
# Kana and hangul count as letters, not one by one: a single token can hold eleven kana.
LETTERS = "0-9A-Za-z\u00c0-\u1fff\u3040-\u30fa\u30fc-\u30ff\uac00-\ud7af"
# An apostrophe does not end a word, since "don't" can be one token.
WORD = re.compile(f"[{LETTERS}][{LETTERS}'\u2019]*")
CLAUSE = re.compile("[\u3400-\u4dbf\u4e00-\u9fff]+")

# Each is repeated to fill every size of window.
AWKWARD = {
    "spaces": "a" + " " * 200,
    "newlines": "a" + "\n" * 200,
    "rules": "a\n" + "-" * 80 + "\n" + "*" * 80 + "\n" + "─" * 80 + "\n",
    "dotted rule": "a\n" + "・━" * 40 + "\n",
    "table": "| a | b |\n|----------------|----------------|\n",
    "code": " " * 24 + "if (self.is_open(file_name)) { return std::move(x); }\n",
    "one word": " the",
    "stock phrase": " one of the",
    "contractions": " I'm sure it's you're don't can't I’m it’s don’t",
    "only contractions": " don't",
    "abbreviations": " e.g. i.e. U.S. a.m.",
    "letters": "a",
    "digits": "0000000000 1 2 3 2024-01-01 1,000 3.14 ",
    "tide": "On day 7 she walked out to the wall, and the tide was still far off.\n",
    "German": "Die Geschwindigkeitsbegrenzung wurde selbstverständlich berücksichtigt. ",
    "Russian": "Она вышла к стене, потому что прилив был ещё далеко. ",
    "Arabic": "خرجت إلى الجدار وكان المد لا يزال بعيدا. ",
    "Hindi": "वह दीवार तक गई और ज्वार अभी भी बहुत दूर था। ",
    "Thai": "เธอเดินออกไปที่กำแพง และน้ำยังอยู่อีกไกล ",
    "Vietnamese": "Chúng ta có thể sử dụng tất cả thông tin này. ",
    "Japanese": "ありがとうございました。よろしくお願いします。",
    "long vowels": "あ" + "ー" * 64,
    "Korean": "감사합니다. 그녀는 벽까지 걸어 나갔습니다. ㅋㅋㅋㅋㅋㅋㅋㅋ ",
    "Chinese laughter": "哈",
    "Chinese talk": "我不知道你在说什么，但是我觉得这个问题没有那么简单，我们需要一段时间。",
    "Chinese officialese": "中华人民共和国坚持中国特色社会主义，推动经济社会高质量发展。",
    "Chinese report": (
        "过去一年，面对复杂严峻的国际环境和艰巨繁重的改革发展稳定任务，我们坚持稳中求进工作总基调，"
        "全面贯彻新发展理念，加快构建新发展格局，着力推动高质量发展，经济社会发展主要目标任务圆满完成。"
    ),
    "emoji": "😀😀😀😀 ❤️ ",
}


def floor(text: str) -> int:
    """As rules/answers/reading.cpp: 3/5 of a token for a word, and 3/8 for an ideograph."""
    clauses = CLAUSE.findall(text)
    # Laughter and slogans pack tightly: a repeated ideograph counts once, a repeated clause as one.
    ideographs = len(clauses) + sum(a != b for one in set(clauses) for a, b in pairwise(one))
    return (24 * len(WORD.findall(text)) + 15 * ideographs) // 40


def window(data: bytes, start: int, size: int) -> str:
    return data[start : start + size].decode(errors="ignore")


def samples(folder: Path) -> Iterator[tuple[str, str]]:
    """Each file whole, then evenly spaced windows of each size, with their names."""
    files = {path.name: path.read_bytes() for path in sorted(folder.iterdir()) if path.is_file()}
    for name, data in files.items():
        yield name, data.decode(errors="ignore")
    joined = b"\n".join(files.values())
    for size in WINDOWS:
        step = size * (1 + len(joined) // BYTES_PER_WINDOW_SIZE)
        for start in range(0, len(joined) - size + 1, step):
            yield f"{size} B at {start}", window(joined, start, size)


def awkward() -> Iterator[tuple[str, str]]:
    for name, unit in AWKWARD.items():
        for size in WINDOWS:
            yield f"{name}, {size} B", window(unit.encode() * size, 0, size)


def counter(name: str) -> Callable[[str], int]:
    loader = importlib.import_module("tokenizers").Tokenizer
    tokenizer = loader.from_file(name) if Path(name).is_file() else loader.from_pretrained(name)
    tokenizer.truncation = tokenizer.padding = None
    compiled = tokenizer.compile()
    return lambda text: len(compiled.encode(text, add_special_tokens=False).ids)


def summary(count: Callable[[str], int], texts: list[tuple[str, str]]) -> str:
    rows = [(name, count(text), floor(text), len(text.encode())) for name, text in texts]
    ratios = [(tokens / least, name) for name, tokens, least, _ in rows if least]
    if not ratios:
        return "no text has a floor"
    ratio, name = min(ratios)
    densest = max(size / max(tokens, 1) for _, tokens, _, size in rows)
    return f"lowest tokens/floor {ratio:.2f} ({name}), at most {densest:.1f} bytes a token"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tokenizers", nargs="+", required=True, metavar="NAME_OR_JSON")
    parser.add_argument("--texts", nargs="+", default=[], type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    groups = {str(folder): list(samples(folder)) for folder in arguments.texts}
    groups["awkward texts"] = list(awkward())
    for name in arguments.tokenizers:
        count = counter(name)
        print(name)
        for group, texts in groups.items():
            print(f"  {group}: {summary(count, texts)}", flush=True)


if __name__ == "__main__":
    main()
