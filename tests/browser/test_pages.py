"""The guide, the review, and what every page owes its visitors."""

import re

import pytest
from conftest import ROOT
from player import BLUNDERS, PHONE, expect_moves, play, square, start_game
from playwright.sync_api import expect


def legal_squares(within):
    return set(within.locator(".square.legal").evaluate_all("all => all.map(each => each.dataset.move)"))


def test_the_four_lessons(folder, visitor):
    page = visitor(**PHONE)
    page.goto(folder.serve().url + "/guide")
    first, second, third, fourth = [page.locator(f"#lesson-{number}") for number in range(1, 5)]

    def answer(lesson, move, feedback):
        square(lesson, move).tap()
        expect(lesson.get_by_role("status")).to_contain_text(feedback)

    answer(first, "e5", "Not that one")
    answer(first, "f4", "confined to the top right")
    assert legal_squares(first) == {column + row for column in "ghi" for row in "123"}
    answer(first, "h2", "Right")

    expect(second.locator(".cover.playable")).to_have_count(8)
    centre = second.locator(".cover[data-side=x]")
    expect(centre).to_have_css("opacity", "1")
    square(second, "e4").tap(force=True)
    expect(centre).to_have_css("opacity", "0.16")
    answer(second, "a9", "Right")

    answer(third, "a1", "leaves the board open")
    answer(third, "b3", "Right")
    expect(third.locator(".cover").first).to_have_attribute("data-side", "x")

    answer(fourth, "b7", "does not win")
    answer(fourth, "a9", "may play anywhere")
    expect(fourth.locator(".cover.playable")).to_have_count(8)
    expect(page.locator(".solved")).to_have_count(3)
    fourth.get_by_role("button", name="Try it again").click()
    answer(fourth, "c9", "Right")
    assert legal_squares(fourth) == {column + row for column in "ghi" for row in "789"}
    expect(page.locator(".solved")).to_have_count(4)
    page.reload()
    expect(page.locator(".solved .board.active")).to_have_count(4)


def test_a_browser_that_is_too_old_is_told_so(host, visitor):
    page = visitor()
    page.goto(host.url + "/")
    expect(page.locator("#outdated")).to_be_hidden()
    old = page.context.browser.new_page()
    old.add_init_script("delete AbortSignal.any")
    old.goto(host.url + "/")
    expect(old.locator("#outdated")).to_be_in_viewport()
    old.context.close()


def test_a_lesson_says_why_a_square_is_illegal_on_a_board_that_stays_put(folder, visitor):
    page = visitor(**PHONE)
    page.goto(folder.serve().url + "/guide")
    lesson = page.locator("#lesson-1")
    expect(lesson.locator(".legal")).to_have_count(81)
    lesson.locator(".feedback").evaluate("(text) => text.scrollIntoView({ block: 'center' })")
    place = lesson.locator(".board").bounding_box()
    for move, reason in [
        ("f4", "confined"),
        ("f4", "taken"),
        ("a9", "in the top right board"),
        ("h2", "Right"),
    ]:
        square(lesson, move).tap(force=True)
        expect(lesson.locator(".feedback")).to_contain_text(reason)
        expect(lesson.locator(".feedback")).to_be_in_viewport()
        assert lesson.locator(".board").bounding_box() == place


def test_a_bad_paste_is_explained_beside_its_field_until_that_changes(folder, visitor):
    page = visitor(**PHONE)
    page.goto(folder.serve().url + "/review")
    page.fill("#record", "e5 e5")
    button = page.get_by_role("button", name="Review")
    button.tap()
    fault = page.locator("#record >> xpath=../following-sibling::*[1]")
    expect(fault).to_contain_text("illegal")
    expect(fault).to_be_in_viewport()
    assert fault.bounding_box()["y"] + fault.bounding_box()["height"] <= button.bounding_box()["y"]
    expect(page.locator("#problem")).to_be_empty()
    page.fill("#record", "e5 d4")
    expect(fault).to_be_hidden()


def test_a_pasted_or_opened_record_is_reviewed_and_a_bad_one_is_kept(folder, visitor):
    page = visitor()
    page.goto(folder.serve().url + "/review")
    page.fill("#record", "e5 e5")
    page.get_by_role("button", name="Review").click()
    expect(page.locator("#paste .fault")).to_contain_text("move 2: e5 is illegal")
    expect(page.locator("#record")).to_have_value("e5 e5")

    record = f"X: <i>Zoë</i>\r\nMoves: {BLUNDERS.upper()}\r\n".encode("utf-16")
    page.set_input_files("#file", {"name": "game.txt", "mimeType": "text/plain", "buffer": record})
    expect(page.locator("#record")).to_have_value(re.compile("Zoë"))
    page.get_by_role("button", name="Review").click()
    expect_moves(page, len(BLUNDERS.split()))
    expect(page.locator("#near .name")).to_have_text("<i>Zoë</i>")
    page.locator("#turns button").last.click()
    expect(page.locator("#verdict")).to_contain_text("turned here")
    expect(page.locator(".hint.best")).to_have_count(1)
    expect(page.locator("#graph circle")).to_have_count(page.locator("#turns button").count())


@pytest.mark.parametrize(
    "options", [{"color_scheme": "light"}, {"color_scheme": "dark", **PHONE}], ids=["light", "dark"]
)
def test_no_page_breaks_a_rule_of_accessibility_or_overflows(folder, visitor, options):
    folder.run("train", "--config", "smoke", "--set", "generations=2", "--run", "mine")
    server = folder.serve("mine")
    page = visitor(reduced_motion="reduce", **options)
    axe = (ROOT / "tests/lint/node_modules/axe-core/axe.min.js").read_text()
    game = start_game(page, server, minutes=60, name="W" * 40).split("/")[1]
    assert play(page) and play(page)
    for path, ready in [
        (f"/game/{game}", "#history button"),
        ("/", "#games a"),
        (f"/review?game={game}", ".hint"),
        ("/review", "#paste"),
        ("/analysis#moves=e5d4(d5)b2", ".hint"),
        ("/puzzles", ".legal"),
        ("/game/0", "#missing"),
        ("/guide", "#lesson-4 .legal"),
        ("/dashboard", "figure"),
    ]:
        page.goto(server.url + path, referer=server.url + "/guide")
        expect(page.locator(ready).first).to_be_visible()
        page.evaluate(axe)
        violations = page.evaluate("async () => (await axe.run()).violations")
        assert [(each["id"], each["nodes"][0]["html"]) for each in violations] == [], path
        for text_size in ("100%", "200%"):
            page.evaluate("(size) => document.documentElement.style.fontSize = size", text_size)
            assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], path
            assert page.locator(".top").evaluate("(top) => top.scrollHeight <= top.clientHeight"), path


def test_the_page_can_be_installed_and_opens_without_its_server(folder, launch):
    (chromium, options) = launch
    server = folder.serve()
    # A private window may install nothing.
    with chromium.launch_persistent_context(folder.path / "profile", **options) as profile:
        page = profile.new_page()
        page.goto(server.url + "/guide")
        page.evaluate("async () => { await navigator.serviceWorker.ready; }")
        page.reload()
        assert profile.new_cdp_session(page).send("Page.getInstallabilityErrors") == {
            "installabilityErrors": []
        }
        server.kill()
        page.reload()
        expect(page.get_by_role("heading", name="The rules")).to_be_visible()
