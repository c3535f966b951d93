"""The board, in a real browser."""

import re
import shutil

from book import Book
from harness import CHECKOUT
from playwright.sync_api import expect
from web_board import findings, names, row, rows, text, totals, versions
from web_page import MARKUP, PHONE

pytest_plugins = ["web_page"]

BAD = "The ferry ran.\n\nA SLIP of the pen.\n"
MENDED = "The ferry ran.\n\nA stroke of the pen.\n"
LADDER = """
panel:
  rungs:
    - {seats: [cheap], decides: [reject]}
    - {seats: [careful]}
"""
REPLIES = """id,question,reply,label
1,Do you take cash?,Yes.,pass
2,Is it open?,Until six.,pass
3,Where is it?,Obviously here.,reject
4,Can you fix it?,"It is bent.
Calm down.",reject
5,Is it safe?,Whatever you like is in stock.,pass
6,Any news?,It came today.,
"""


def test_the_board_follows_a_mend_and_a_change_back(project, server, open_tab):
    book = Book(project)
    first, second, third = project.write_chapters(3)
    project.write(second, BAD)
    book.run(status=1)
    admin = server.start()
    tab = open_tab().sign_in(admin.token)
    expect(totals(tab)).to_have_text(["3 Items", "1 Rejected", "2 Passed"])
    expect(names(tab)).to_have_text([second, first, third])
    expect(row(tab, second).get_by_role("listitem")).to_have_text(
        f"{second}:3A SLIP of the pen.A slip."
    )
    expect(tab.link(f"{second}: reject")).to_be_visible()
    expect(tab.main).not_to_contain_text(re.compile("handoff|consumed", re.I))

    project.write(second, MENDED)
    book.run()
    tab.skip_to_next_poll()
    expect(totals(tab)).to_have_text(["3 Items", "0 Rejected", "3 Passed", "1 Flipped"])
    expect(row(tab, second).locator(".badge")).to_have_text("pass")
    expect(row(tab, second)).to_contain_text("Was reject before the text changed.")
    expect(tab.main).not_to_contain_text("SLIP")
    expect(tab.link(f"{second}: pass, flipped")).to_be_visible()

    project.write(second, BAD)
    book.run(status=1)
    tab.skip_to_next_poll()
    expect(row(tab, second).locator(".badge")).to_have_text("reject")
    expect(row(tab, second)).to_contain_text("Was pass before the text changed.")
    assert len(project.calls()) == 4
    tab.assert_accessible()

    tab.link(f"{second}:3").click()
    expect(text(tab).locator("mark")).to_be_focused()
    expect(versions(tab)).to_have_text(
        [re.compile("^Version 2 pass (?!stands)"), re.compile("^Version 1 reject stands now")]
    )
    tab.link("Changes from version 2").click()
    expect(text(tab).locator("del")).to_have_text("stroke")
    expect(text(tab).locator("ins")).to_have_text("SLIP")


def test_totals_and_a_search_narrow_the_list_and_survive_back(project, server, open_tab):
    book = Book(project)
    chapters = project.write_chapters(12, slips={2, 11})
    book.run(status=1)
    book.gate(name="style.yaml", rubric=["No adverbs."])
    book.run(chapters[0], gate="style.yaml")
    admin = server.start()
    tab = open_tab().sign_in(admin.token)
    tab.link("2 Rejected").click()
    expect(names(tab)).to_have_text([chapters[1], chapters[10]])
    expect(tab.link("2 Rejected")).to_be_focused()
    tab.field("Find by name").press_sequentially("./Chapters/01")
    expect(names(tab)).to_have_text([chapters[10]])
    tab.link("12 Items").click()
    expect(names(tab)).to_have_text([chapters[10], chapters[9], chapters[11]])

    tab.link(chapters[9]).click()
    expect(tab.page.locator("h1")).to_have_text(chapters[9])
    tab.page.go_back()
    expect(tab.field("Find by name")).to_have_value("./Chapters/01")
    expect(rows(tab)).to_have_count(3)
    tab.field("Find by name").fill("epilogue")
    tab.shows("No item matches.")

    tab.link(f"{chapters[0]}: pass").focus()
    tab.page.keyboard.press("ArrowRight")
    expect(tab.page.locator("figcaption")).to_have_text(f"{chapters[1]}: reject")
    expect(tab.page.locator('.cells [tabindex="0"]')).to_be_focused()
    tab.page.keyboard.press("Enter")
    expect(tab.page.locator("h1")).to_have_text(chapters[1])

    tab.go("board")
    expect(tab.link("gate 2 rejected")).to_have_attribute("aria-current", "true")
    tab.link("style").click()
    expect(names(tab)).to_have_text([chapters[0]])
    tab.go("board?gate=plot")
    tab.shows("No item stands at the gate plot.")


def test_an_update_leaves_the_focus_and_a_half_composed_search_alone(project, server, open_tab):
    book = Book(project)
    first = project.write("chapters/1 石猴.txt", "花果山。\n")
    second = project.write("chapters/2 龙宫.txt", "东海。\n")
    book.run()
    admin = server.start()
    tab = open_tab().sign_in(admin.token)
    tab.link(second).focus()
    project.write(second, BAD)
    book.run(status=1)
    tab.skip_to_next_poll()
    expect(names(tab)).to_have_text([second, first])
    expect(tab.link(second)).to_be_focused()

    tab.field("Find by name").focus()
    tab.compose("shi", "shihou")
    project.write(first, MENDED + BAD)
    book.run(status=1)
    tab.skip_to_next_poll()
    expect(tab.link("2 Rejected")).to_be_visible()
    expect(tab.field("Find by name")).to_have_value("shihou")
    tab.commit("石猴")
    expect(names(tab)).to_have_text([first])
    expect(tab.field("Find by name")).to_have_value("石猴")
    assert [each.url for each in tab.requests if "name_part=shi" in each.url] == []


def test_an_empty_board_says_how_to_begin_and_where_other_work_is(server, open_tab):
    admin = server.start()
    tab = open_tab().sign_in(admin.token)
    tab.shows("Run bailiff run gate.yaml")
    expect(tab.link("the operator's screens")).to_have_count(0)
    admin.ask()
    tab.skip_to_next_poll()
    expect(tab.link("the operator's screens")).to_be_visible()
    tab.assert_accessible()
    tab.link("the operator's screens").click()
    expect(tab.page.locator("h1")).to_have_text("Overview")


def test_labels_score_each_judge_and_a_ladder_shows_what_each_rung_took(project, server, open_tab):
    shutil.copytree(CHECKOUT / "examples/judges", project.folder, dirs_exist_ok=True)
    project.write("gate.yaml", (project.folder / "gate.yaml").read_text() + LADDER)
    project.write("replies.csv", REPLIES)
    project.bailiff("run", "gate.yaml", status=1)
    admin = server.start()
    tab = open_tab().sign_in(admin.token)
    expect(tab.region("Agreement with labels").get_by_role("listitem")).to_contain_text(
        [
            "phrase-rules 100.0% 3 of 3. Passes right: 2 of 2. Rejects right: 1 of 1.",
            "word-list 60.0% 3 of 5. Passes right: 2 of 3. Rejects right: 1 of 2.",
            "Always saying pass 60.0% 3 of 5 labels.",
        ]
    )
    expect(tab.region("What each rung took").get_by_role("listitem")).to_have_text(
        [
            "cheap 33.3% 2 of 6 items: 0 passed, 2 rejected.",
            "careful 66.7% 4 of 6 items: 3 passed, 1 rejected.",
        ]
    )
    tab.assert_accessible()

    tab.link("replies.csv#4").click()
    expect(text(tab).get_by_role("heading")).to_have_text(["question", "reply"])
    expect(text(tab).locator("mark")).to_have_text("Calm down")
    expect(findings(tab).get_by_role("button")).to_have_text("replies.csv:5")
    expect(tab.region("Verdict").get_by_role("listitem")).to_contain_text(
        ["cheap pass", "careful reject"]
    )
    expect(tab.region("Verdict")).to_contain_text("Its label is reject.")
    tab.assert_accessible()


def test_markup_stays_text_and_long_words_fit_a_phone(project, server, open_tab):
    book = Book(project)
    slip = f"SLIP {MARKUP} {'w' * 200}"
    book.gate("book.md", task_or_gate=MARKUP)
    project.write("book.md", f"## {MARKUP} 100% ?{'n' * 80}\n\nA line.\n\n## Two\n\nMore.\n")
    book.run()
    project.write("book.md", (project.folder / "book.md").read_text().replace("A line.", slip))
    name, _ = book.run(status=1)
    admin = server.start()
    tab = open_tab(**PHONE).sign_in(admin.token)
    expect(row(tab, name)).to_contain_text(slip)
    tab.assert_no_markup()
    tab.assert_fits_its_width()
    tab.assert_accessible()

    tab.tap(tab.link(f"{name}: reject, flipped"))
    expect(tab.page.locator("h1")).to_have_text(name)
    expect(text(tab).locator("mark")).to_have_text(slip)
    tab.assert_no_markup()
    tab.assert_fits_its_width()
    tab.tap(tab.link("Changes from version 1"))
    expect(text(tab)).to_contain_text("Line 3")
    tab.assert_no_markup()
    tab.assert_fits_its_width()
    tab.assert_accessible()
