"""An item's page, in a real browser."""

import json
import random
import re

from book import Book
from harness import Reply
from playwright.sync_api import expect
from server import answer
from web_board import assert_marked, findings, item_place, row, text, versions

pytest_plugins = ["web_page"]

CHAPTER = "chapters/1.txt"
BAD = "The ferry ran.\n\nA SLIP of the pen.\n"
PASSED = {"reason": "It is meant.", "evidence": [], "verdict": "pass"}


def rejection(*quotes):
    evidence = [{"quote": quote, "fault": f"Fault {n}."} for n, quote in enumerate(quotes, 1)]
    return {"reason": "It breaks the rules.", "evidence": evidence, "verdict": "reject"}


def test_findings_are_marked_at_the_lines_of_the_users_own_files(project, server, open_tab):
    book = Book(project)
    filler = [f"Wave {n} broke." for n in range(60)]
    book.write("book.md", [["The ferry ran."], [*filler, "Tobias said, “Come\nin now.”"]])
    book.gate("book.md", context={"bible": {"file": "bible.md"}})
    project.write("bible.md", "# Bible\n\nTobias dies in the first chapter.\n")
    verdict = rejection('said, "Come in', "dies in the first", "He never wrote this")
    project.configure(project.scripted(json.dumps(verdict)))
    name = "book.md#Chapter 2"
    book.run(name, status=1)
    lines = (project.folder / "book.md").read_text().split("\n")
    line = lines.index("Tobias said, “Come") + 1

    admin = server.start()
    tab = open_tab().sign_in(admin.token, item_place(name))
    expect(tab.region("Verdict")).to_contain_text("reject by scripted")
    expect(tab.region("Verdict")).to_contain_text("It breaks the rules.")
    assert_marked(text(tab), "said, “Come", line)
    assert_marked(text(tab), "in", line + 1)
    expect(findings(tab).last).to_contain_text("This quote is not in the text.")
    expect(text(tab).get_by_role("note")).not_to_be_in_viewport()
    tab.press(f"book.md:{line}")
    expect(text(tab).get_by_role("note")).to_be_in_viewport()
    expect(text(tab).get_by_role("note")).to_have_text("1 Fault 1.")

    context = tab.region("Context")
    expect(context.locator("mark")).to_be_hidden()
    tab.press("bible.md:3")
    expect(context.locator("mark")).to_be_focused()
    assert_marked(context, "dies in the first", 3)
    with tab.page.expect_response("**/v1/handoffs/*"):
        tab.skip_to_next_poll()
    tab.assert_accessible()
    expect(context.locator("mark")).to_be_focused()


def test_an_outdated_verdict_says_so_and_leads_to_the_present_one(project, server, open_tab):
    book = Book(project)
    book.gate(context={"bible": {"file": "bible.md"}})
    project.write(CHAPTER, BAD)
    book.run(status=1)
    admin = server.start()
    tab = open_tab().sign_in(admin.token, item_place(CHAPTER))
    assert_marked(text(tab), "A SLIP of the pen.", 3)

    project.write(CHAPTER, BAD.replace("SLIP", "stroke"))
    project.write("bible.md", "Tobias dies in the third chapter.\n")
    book.gate(context={"bible": {"file": "bible.md"}}, rubric=["No slips.", "No ghosts."])
    book.run()
    tab.skip_to_next_poll()
    expect(text(tab)).to_contain_text("A stroke of the pen.")
    expect(findings(tab)).to_have_count(0)
    for cause in ("the text", "the context “bible”", "the rubric"):
        expect(versions(tab).first).to_contain_text(cause, ignore_case=True)
    tab.link("Compare").click()
    expect(text(tab).get_by_role("heading")).to_have_text(["Text", "bible", "Rubric"])
    expect(text(tab).locator("del")).to_have_text(["SLIP", "second"])
    expect(text(tab).locator("ins")).to_have_text(["stroke", "third", "No ghosts."])
    expect(tab.main).not_to_contain_text("outdated")
    expect(tab.main.locator(".awaited:empty")).to_have_count(0)

    tab.link("Version 1").click()
    tab.shows("This verdict is outdated. It is about version 1. See the present one: pass")
    assert_marked(text(tab), "A SLIP of the pen.", 3)
    expect(findings(tab)).to_have_text(["Line 3A SLIP of the pen.A slip."])
    tab.assert_accessible()
    tab.link("See the present one").click()
    expect(tab.region("Verdict")).to_contain_text("pass by reader")


def test_an_appeal_shows_while_it_waits_and_then_its_outcome(project, server, open_tab):
    book = Book(project)
    project.write(CHAPTER, BAD)
    first = book.run(status=1)[CHAPTER]["handoff_id"]
    admin = server.start()
    admin.appeal(handoff_id=first, reason="It is a pun.", target_worker_class="publisher")
    tab = open_tab().sign_in(admin.token)
    expect(row(tab, CHAPTER)).to_contain_text("An appeal has yet to be heard.")
    tab.link(CHAPTER).click()
    expect(tab.region("Verdict")).to_contain_text("reject by reader")
    expect(tab.region("Verdict")).to_contain_text("It is a pun.")

    admin.complete(**answer(admin.lease(worker_class="publisher"), PASSED))
    tab.skip_to_next_poll()
    expect(tab.region("Verdict")).to_contain_text("pass by desk")
    expect(tab.region("Verdict")).to_contain_text("overturned on appeal")
    expect(tab.region("Verdict")).to_contain_text("It is a pun.")
    tab.link("the verdict").click()
    tab.shows("This verdict is outdated. It was appealed. See the present one: pass")
    assert_marked(text(tab), "A SLIP of the pen.", 3)
    tab.main.get_by_role("link", name="Board").click()
    expect(row(tab, CHAPTER).locator(".badge")).to_have_text("pass")
    expect(row(tab, CHAPTER)).to_contain_text("overturned on appeal")


def test_twins_stand_by_one_spot_check_that_quotes_only_a_dash(project, server, open_tab):
    book = Book(project)
    book.gate(spot_check={"class": "editor", "share": "100%"})
    twins = [project.write(f"chapters/{n}.txt", "The ferry — ran.\n") for n in (1, 2)]
    book.run()
    admin = server.start()
    admin.complete(**answer(admin.lease(worker_class="editor"), rejection("—")))
    tab = open_tab().sign_in(admin.token)
    for twin in twins:
        tab.go(item_place(twin))
        expect(findings(tab).get_by_role("button")).to_have_text(f"{twin}:1")
        expect(tab.region("Verdict")).to_contain_text("A spot check says reject.")
        assert_marked(text(tab), "—", 1)
        expect(tab.main).not_to_contain_text("outdated")


def test_an_item_without_a_verdict_says_why_at_each_of_its_gates(project, server, open_tab):
    book = Book(project)
    project.write(CHAPTER, BAD)
    project.configure(project.scripted(Reply(stdout="Not JSON.")))
    book.gate(policy={"max_attempts": 1})
    book.run(status=3)
    book.gate(name="style.yaml", rubric=["No adverbs."], target_worker_class="stylist")
    waiting = book.run(gate="style.yaml", status=3)[CHAPTER]["handoff_id"]
    admin = server.start()
    tab = open_tab().sign_in(admin.token, item_place(CHAPTER))
    tab.shows("No verdict was given.")
    expect(tab.main).to_contain_text("JSON")
    expect(text(tab)).to_contain_text("The ferry ran.")
    tab.link("style waiting").click()
    tab.shows("No verdict yet.")
    expect(tab.main).to_contain_text("stylist")
    tab.assert_accessible()
    tab.link("Details for the operator").click()
    expect(tab.region("Details")).to_contain_text(waiting)


def test_renamed_gone_erased_and_unknown_items_say_what_became_of_them(project, server, open_tab):
    book = Book(project)
    renamed, gone, erased = project.write_chapters(3, slips={1, 3})
    book.run(status=1)
    book.rename(renamed, "chapters/prologue.txt")
    (project.folder / gone).unlink()
    book.run(status=1)
    project.bailiff("forget", erased)

    admin = server.start()
    tab = open_tab().sign_in(admin.token, item_place(renamed))
    tab.shows(f"{renamed} has been renamed to chapters/prologue.txt.")
    expect(findings(tab).get_by_role("button")).to_have_text("chapters/prologue.txt:1")
    expect(versions(tab)).to_have_text([re.compile(f"stands now.*Asked as {renamed}")])
    tab.go(item_place(gone))
    tab.shows("This item is gone")
    expect(text(tab)).to_contain_text("Chapter 2.")
    tab.go(item_place(erased))
    tab.shows("The text of version 1 was erased")
    expect(tab.region("Verdict")).to_contain_text("reject by reader")
    expect(tab.main).not_to_contain_text("SLIP")
    tab.go(item_place("chapters/004.txt"))
    tab.shows("No item of this name")


def test_a_quote_is_marked_within_a_row_that_is_not_flat(project, server, open_tab):
    turns = [{"role": "user", "content": "Hello."}, {"role": "shop", "content": "Go away now."}]
    project.write("chats.jsonl", json.dumps({"turns": turns, "stars": 1}) + "\n")
    table = {"from": "chats.jsonl", "input": ["turns", "stars"]}
    project.write("gate.yaml", {"rubric": ["Be kind."], "rows": table})
    project.configure(project.scripted(json.dumps(rejection("Go away"))))
    project.bailiff("run", "gate.yaml", status=1)
    admin = server.start()
    tab = open_tab().sign_in(admin.token, item_place("chats.jsonl#1"))
    tab.press("chats.jsonl:1")
    expect(text(tab).locator("mark")).to_have_text("Go away")
    expect(text(tab)).to_contain_text(re.compile("Hello.*Go away now", re.S))


def test_the_changes_in_long_texts_are_only_what_was_changed(project, server, open_tab):
    book = Book(project)
    draw = random.Random(1)
    hanzi = [chr(0x4E00 + n) for n in range(2000)]
    chinese = ["".join(draw.choices(hanzi, k=30_000)) for _ in range(3)]
    english = [f"Wave {n % 50} broke on the rocks." for n in range(6000)]
    project.write("chapters/zh.txt", "\n".join(chinese))
    project.write("chapters/en.txt", "\n".join(english))
    book.run()
    line = chinese[1]
    chinese[1] = f"{line[:500]}齊天{line[500:25_000]}{line[25_003:]}"
    english[10] = english[10].replace("rocks", "sand")
    english[5000] = english[5000].replace("broke on", "broke\non")
    english.insert(5900, "A gull cried.")
    project.write("chapters/zh.txt", "\n".join(chinese))
    project.write("chapters/en.txt", "\n".join(english))
    book.run()

    admin = server.start()
    tab = open_tab().sign_in(admin.token, item_place("chapters/zh.txt"))
    tab.link("Changes from version 1").click()
    expect(text(tab).locator("ins")).to_have_text(["齊天"])
    expect(text(tab).locator("del")).to_have_text([line[25_000:25_003]])
    assert len(text(tab).inner_text()) < 1000
    tab.go(item_place("chapters/en.txt"))
    expect(text(tab)).to_contain_text("A gull cried.")
    tab.link("Changes from version 1").click()
    expect(text(tab).locator("ins")).to_have_text(["sand", "A gull cried."])
    expect(text(tab).locator("del")).to_have_text(["rocks"])
    expect(text(tab).locator("small")).to_have_text(["Line 11", "Line 5,902"])
