"""A .docx is read as its author sees it."""

import shutil

import pytest
from book import GATE, docx, paragraph, run_of
from harness import CHECKOUT, memory_cap

BOOKS = CHECKOUT / "tests/fixtures/books"
TOC = (
    '<w:sdtPr><w:docPartObj><w:docPartGallery w:val="Table of Contents"/></w:docPartObj></w:sdtPr>'
)
EMOJI = (
    '<mc:AlternateContent><mc:Choice><w16se:symEx w16se:char="1F60A"/></mc:Choice>'
    "<mc:Fallback><w:t>😊</w:t></mc:Fallback></mc:AlternateContent>"
)


def texts_in(book, content):
    book.gate(book.project.write("book.docx", content))
    lines = book.run(status=None)
    return {
        name.removeprefix("book.docx"): v["question"]["input"]["text"] for name, v in lines.items()
    }


def test_a_heading_is_known_by_its_style_in_any_language(book):
    body = [
        f"<w:sdt>{TOC}<w:sdtContent>{paragraph('Eins 1')}</w:sdtContent></w:sdt>",
        paragraph("Motto."),
        *(paragraph("Erster Teil", "Teil"), paragraph("Vorwort.")),
        *(paragraph("Eins", "berschrift2"), paragraph("A."), paragraph("Szene", "Heading3")),
        *(paragraph("Zwei", "Kapitel"), paragraph("B.")),
        *(paragraph("Drei", "Heading2"), paragraph("C.")),
    ]

    assert texts_in(book, docx("".join(body))) == {
        "": "Motto.",
        "#Erster Teil": "Vorwort.",
        "#Eins": "A.\nSzene",
        "#Zwei": "B.",
        "#Drei": "C.",
    }


def test_changes_are_taken_as_accepted_and_tables_and_notes_are_read_but_no_comment(book):
    gone = "<w:del><w:r><w:delText>never </w:delText></w:r></w:del>"
    added = f"<w:ins>{run_of('always ')}</w:ins>"
    hidden = "<w:r><w:rPr><w:vanish/></w:rPr><w:t>A private note.</w:t></w:r>"
    marks = '<w:r><w:footnoteReference w:id="2"/><w:commentReference w:id="2"/></w:r>'
    rows = [("", "Kept."), ("<w:trPr><w:del/></w:trPr>", "Struck.")]
    body = [
        f"<w:p>{run_of('She ')}{gone}{added}{run_of('left.')}{marks}</w:p>",
        f"<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run_of('Joined ')}</w:p>",
        f"<w:p>{run_of('up ')}<w:r>{EMOJI}</w:r>{hidden}</w:p>",
        "<w:tbl>",
        *(f"<w:tr>{kind}<w:tc>{paragraph(words)}</w:tc></w:tr>" for kind, words in rows),
        "</w:tbl>",
    ]
    content = docx(
        "".join(body),
        footnotes=f'<w:footnote w:id="2">{paragraph("By night.")}</w:footnote>',
        comments=f'<w:comment w:id="2">{paragraph("Cut this?")}</w:comment>',
    )

    assert texts_in(book, content) == {
        "": "She always left.\n[Note: By night.]\nJoined up 😊\nKept."
    }


def test_the_same_book_from_pandoc_and_then_from_libreoffice_is_asked_once(project, book):
    """pandoc made the first from mill.md, and LibreOffice saved that as the second."""
    first = texts_in(book, (BOOKS / "mill-pandoc.docx").read_bytes())
    assert first == {
        "#The mill": "The wheel had stood still since the café closed.\n[Note: In March.]\n"
        "Sacks\nDays\n12\n3",
        "#第二回": "Mira counted them again, and made a SLIP.",
    }
    assert len(book.new_calls()) == 2

    shutil.copy(BOOKS / "mill-libreoffice.docx", project.folder / "book.docx")

    assert book.run(status=1)["book.docx#第二回"]["findings"][0]["line"] == 8
    assert book.new_calls() == []


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: docx(paragraph("Fine."))[:-40], "it is damaged"),
        (lambda: docx("<w:p>"), "it is damaged"),
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "has a password"),
        (lambda: docx("<w:sdt>" * 100_000 + "</w:sdt>" * 100_000), "nested too deeply"),
        (lambda: docx(" " * (65 << 20)), "more than 64 MiB"),
    ],
    ids=["cut short", "broken XML", "encrypted", "deep", "huge"],
)
def test_a_damaged_or_huge_one_is_refused_by_name(project, book, make, cause):
    book.gate(project.write("book.docx", make()))

    refusal = project.bailiff("run", GATE, status=2, **memory_cap()).stderr

    assert refusal.startswith("bailiff: book.docx: ")
    assert cause in refusal
    assert book.new_calls() == []
