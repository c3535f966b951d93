"""A book that was judged under store format 1 costs no call, and its rejects stand.

Commit 3f4cf83 made the store, with harness.py's gate and its `judge`: it ran CHAPTERS, and then
forgot the last of them.
"""

import lzma

import pytest
from harness import CHECKOUT, GATE

CHAPTERS = {
    "chapters/1.txt": "The cafe\u0301 was\xa0shut. \n\n",
    "chapters/2.txt": "\nZenobia made a SLIP.\t\n",
    "chapters/3.txt": "Another SLIP.\n",
}


@pytest.fixture(autouse=True)
def _judged(project):
    store = CHECKOUT / "tests/fixtures/books/format-1.db.xz"
    project.write(project.database, lzma.decompress(store.read_bytes()))
    for name, text in CHAPTERS.items():
        project.write(name, text)


def rename(project, old, new):
    (project.folder / "chapters" / old).rename(project.folder / "chapters" / new)


def test_nothing_is_asked_again(project):
    assert "bailiff run GATE" in project.bailiff("status", status=3).stderr

    assert [line["standing"] for line in project.gate(status=1)] == ["pass", "reject", "reject"]

    assert "1 passed, 2 rejected." in project.bailiff("status", status=1).stdout
    assert project.calls() == []
    project.assert_sound()


def test_an_erased_reject_holds_its_item_under_any_name_until_the_user_says_so(project):
    project.write("chapters/3.txt", "Mended.")
    assert "--ask-erased" in project.bailiff("run", *GATE, status=1).stdout
    for old, new in (("3.txt", "4.txt"), ("4.txt", "5.txt")):
        rename(project, old, new)
        assert project.gate(status=1)[2]["standing"] == "reject"
    assert project.calls() == []

    assert project.gate("--ask-erased", status=1)[2]["standing"] == "pass"
    assert project.gate(status=1)[2]["standing"] == "pass"
    assert project.asked() == ["chapters/5.txt"]


def test_forget_reaches_a_name_from_before_the_upgrade(project):
    rename(project, "2.txt", "02.txt")
    project.gate(status=1)

    project.bailiff("forget", "chapters/02.txt", status=None)

    assert b"Zenobia" not in project.database.read_bytes()
