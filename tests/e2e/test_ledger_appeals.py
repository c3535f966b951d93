"""Appeals that meet in a ledger, from two branches or with a part missing."""

import shutil

import pytest
from clones import first_clone, forge_a_pass, reader

ACCEPT = ("run", "--accept-appeals")


@pytest.fixture
def court(book):
    """Beside the reader, `strict` rejects both chapters and `lenient` passes both."""
    words = {"strict": "The", "lenient": "@"}
    return first_clone(book, *(reader(book, word, name, name) for name, word in words.items()))


def under_keys(court):
    key = court.bailiff("key", "create", "--json").value["public_key"]
    return court.clone("fresh", BAILIFF_LEDGER_KEYS=key)


def appeal(clone, chapter, judge, status):
    clone.standings(status=1)
    clone.bailiff("appeal", f"chapters/{chapter}", "--class", judge, "--reason", "Look again.")
    clone.standings(*ACCEPT, status=status)
    clone.commit()


def merge(court, *branches):
    for branch in branches:
        court.git("pull", "--no-rebase", "--no-edit", branch.folder)
    for branch in branches:
        branch.git("pull", "--no-rebase", "--no-edit")


def agree(book, clones, standings, status):
    book.new_calls()
    for clone in [*clones, *clones]:
        assert clone.standings(*ACCEPT, status=status) == standings
        assert clone.git("status", "--porcelain") == ""
    assert book.new_calls() == []


@pytest.mark.parametrize("chapter", ["1.txt", "2.txt"])
def test_of_two_appeals_against_one_verdict_the_reject_holds_everywhere(book, court, chapter):
    court.standings(status=1)
    court.commit()
    left, right = court.clone("left"), court.clone("right")
    appeal(left, chapter, "lenient", status=int(chapter == "1.txt"))
    appeal(right, chapter, "strict", status=1)
    merge(court, left, right)
    standings = {"1.txt": "pass", "2.txt": "reject", chapter: "reject"}
    agree(book, [left, right, court, court.clone("fresh")], standings, status=1)


def test_one_appeal_serves_the_rejects_that_two_branches_got_from_one_judge(book, court):
    left, right = court.clone("left"), court.clone("right")
    appeal(left, "2.txt", "lenient", status=0)
    right.standings(status=1)
    right.commit()
    merge(court, left, right)
    agree(book, [left, right, court.clone("fresh")], {"1.txt": "pass", "2.txt": "pass"}, status=0)


def test_a_reject_on_appeal_holds_though_the_pass_that_it_overturned_is_unsigned(book, court):
    appeal(court, "1.txt", "strict", status=1)
    fresh = under_keys(court)
    agree(book, [fresh], {"1.txt": "reject", "2.txt": "reject"}, status=1)


def test_a_reject_on_appeal_reaches_a_store_whose_pass_is_erased(book, court):
    court.standings(status=1)
    court.commit()
    other = court.clone("other")
    appeal(other, "1.txt", "strict", status=1)
    court.bailiff("forget", "chapters/1.txt", status=3)
    merge(court, other)
    agree(book, [court], {"1.txt": "reject", "2.txt": "reject"}, status=1)


def test_an_unsigned_entry_cannot_make_a_reject_positive_for_its_appeal(book, court):
    def invert(entry):
        forge_a_pass(entry)
        entry["policy"]["positive"] = ["reject"]

    court.standings(status=1)
    court.rewrite(court.entry_that_says("reject"), invert)
    court.commit()
    fresh = under_keys(court)
    appeal(fresh, "2.txt", "strict", status=1)
    assert fresh.standings(*ACCEPT, status=1)["2.txt"] == "reject"


def test_a_pass_is_not_written_without_the_erased_appeal_that_overturned_it(court):
    court.write("chapters/3.txt", (court.folder / "chapters/1.txt").read_text())
    court.standings(status=1)
    court.bailiff("appeal", "chapters/3.txt", "--class", "strict", "--reason", "Look again.")
    court.standings("run", "chapters/3.txt", status=1)
    court.bailiff("forget", "chapters/3.txt", status=3)
    shutil.rmtree(court.folder / "verdicts")
    assert court.standings("run", "chapters/1.txt", status=1) == {"1.txt": "reject"}
    assert court.entries() == []
