"""The analysis board, and the review that leads to it: on the server and in the static site alike."""

import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from player import (
    BLUNDERS,
    PHONE,
    TIE_BREAK,
    in_link,
    marks,
    moves,
    open_section,
    play,
    press,
    square,
    start_game,
)
from playwright.sync_api import expect


def expect_tree(page, text):
    page.wait_for_url(lambda url: parse_qs(urlsplit(url).fragment).get("moves") == [text])


def lose_a_game(page, host):
    start_game(page, host, opponent="champion@level=8")
    while play(page):
        pass
    expect(page.locator("#status")).to_contain_text("You lost")


@pytest.mark.parametrize("options", [{}, PHONE], ids=["desktop", "phone"])
def test_a_better_move_is_followed_played_on_and_shared(host, visitor, options):
    page = visitor(**options)
    open_section(page, host, "Review")
    page.fill("#record", BLUNDERS)
    press(page, "Review")
    mistake = page.locator("#history button", has_text="?").first
    mistake.click()
    number, played = mistake.get_attribute("aria-label").split(",")[0].split()
    expect(page.locator("#verdict")).to_contain_text(re.compile(f"turned here: . played {played},"))
    page.reload()
    expect(page.locator("#history [aria-current]")).to_contain_text(played)

    better = page.locator(".square:has(.hint.best)")
    move = better.get_attribute("data-move")
    better.click()
    expect(page.locator(".variation [aria-current]")).to_contain_text(f"{number} {move}")
    for count in range(2, 7):
        expect(page.locator("#board .hint.best")).to_have_count(1)
        page.locator("#lines button").first.click()
        expect(page.locator(".variation button")).to_have_count(count)
    position = marks(page)
    other = visitor()
    other.goto(page.url)
    expect(other.locator(".variation button").last).to_have_attribute("aria-current", "step")
    assert marks(other) == position

    press(page, "Play on from here")
    page.select_option("#opponent", "champion@level=5")
    press(page, "Start the game")
    expect(page.locator("#far .name")).to_have_text("Champion level 5")
    assert marks(page) == position and play(page)
    expect(page.locator("#history button").first).to_contain_text(str(int(number) + 6))


def test_variations_are_made_walked_promoted_and_deleted(host, visitor):
    page = visitor()
    open_section(page, host, "Analysis")
    for step, tree in [
        ("e5", "e5*"),
        ("d4", "e5d4*"),
        ("b2", "e5d4b2*"),
        ("Home", "*e5d4b2"),
        ("ArrowRight", "e5*d4b2"),
        ("f4", "e5d4(f4*)b2"),
        ("h2", "e5d4(f4h2*)b2"),
        ("ArrowUp", "e5d4*(f4h2)b2"),
        ("ArrowDown", "e5d4(f4*h2)b2"),
        ("P", "e5f4*(d4b2)h2"),
        ("End", "e5f4(d4b2)h2*"),
        ("Delete", "e5f4*(d4b2)"),
    ]:
        if step[-1].isdigit():
            square(page.locator("#board"), step).click()
        else:
            page.keyboard.press(step)
        expect_tree(page, tree)
    page.reload()
    press(page, "3 b2, by X")
    expect_tree(page, "e5f4(d4b2*)")
    press(page, "Promote")
    press(page, "2 f4, by O")
    expect_tree(page, "e5d4(f4*)b2")
    press(page, "Delete")
    expect_tree(page, "e5*d4b2")


def test_a_position_is_set_up_or_pasted_and_a_solved_one_says_so(folder, host, visitor):
    page = visitor(**PHONE)
    open_section(page, host, "Analysis")
    expect_tree(page, "*")
    press(page, "Set up")
    square(page.locator("#editor"), "f4").tap()
    press(page, "Use this position")
    expect(page.locator("#from-position .fault")).to_contain_text("no last move by X")
    page.select_option("#forced", "2")
    press(page, "Use this position")
    expect(page.locator("#status")).to_have_text("O to move, in the top right board.")
    assert in_link(page, "position") == "9/9/9/5x3/9/9/9/9/9 o 2"

    late = " ".join(BLUNDERS.split()[:-3])
    value = json.loads(folder.run("solve", "--moves", late, "--time", "90s", "--json"))["value"]
    press(page, "Set up")
    page.fill("#moves", late.upper())
    press(page, "Use these moves")
    words = {"win": "X wins", "draw": "a draw", "loss": "O wins"}[value]
    expect(page.locator("#verdict")).to_have_text(f"Solved: {words} with best play.")
    expect(page.locator("#lines b").first).to_have_text(value)
    page.go_back()
    expect(page.locator("#status")).to_have_text("O to move, in the top right board.")


def test_a_link_that_fails_to_open_stays_for_a_reload(folder, visitor):
    page = visitor(service_workers="block")
    page.route("**/api/positions", lambda route: route.abort(), times=1)
    page.goto(folder.serve().url + "/analysis#moves=e5d4")
    expect(page.locator("#status")).to_contain_text("X to move")
    page.reload()
    expect(page.locator("#tree button")).to_have_count(2)
    page.get_by_label("Live lines").click()
    page.keyboard.press("Delete")
    expect(page.locator("#tree button")).to_have_count(1)


def test_a_game_pasted_in_place_of_a_missing_one_survives_a_reload(folder, visitor):
    page = visitor()
    page.goto(folder.serve().url + "/review?game=0")
    page.locator("#record").fill("e5 d4 a1")
    page.locator("#paste").get_by_role("button", name="Review").click()
    expect(page.locator("#history button")).to_have_count(3)
    page.reload()
    expect(page.locator("#history button")).to_have_count(3)


def test_a_broken_link_is_explained_over_a_board_that_works(folder, visitor):
    server = folder.serve()
    for values, reason in [
        ("moves=e5a1", "a1 is illegal"),
        ("moves=<b>", "no part of a move"),
        ("moves=" + "e5" * 5000, "at most"),
        ("position=9/9", "position"),
        ("rules=go", "go"),
    ]:
        page = visitor()
        page.goto(f"{server.url}/analysis#{values}")
        expect(page.locator("#problem")).to_contain_text(reason)
        square(page.locator("#board"), "a1").click()
        expect(page.locator("#status")).to_have_text("O to move, in the top left board.")


def test_a_deletion_is_undone_with_what_was_played_since_and_a_closed_set_up_keeps_its_marks(
    host, visitor, size
):
    page = visitor(**size)
    open_section(page, host, "Analysis")
    page.goto(page.url.split("#")[0] + "#moves=e5*d4(f4h2)b2")
    expect(page.locator("#tree button")).to_have_count(5)
    page.keyboard.press("Backspace")
    expect_tree(page, "*")
    press(page, "Undo")
    expect_tree(page, "e5*d4(f4h2)b2")
    page.keyboard.press("Backspace")
    for move, tree in [("e5", "e5*"), ("f6", "e5f6*")]:
        square(page.locator("#board"), move).click()
        expect_tree(page, tree)
    page.keyboard.press("Control+z")
    expect_tree(page, "e5*d4(f4h2)(f6)b2")

    press(page, "Set up")
    square(page.locator("#editor"), "a1").click()
    page.keyboard.press("Escape")
    expect(page.locator("#tree button")).to_have_count(6)
    press(page, "Set up")
    expect(page.locator("#editor .square[data-side]")).to_have_count(2)
    press(page, "Start again")
    expect(page.locator("#editor .square[data-side]")).to_have_count(1)


def test_the_tree_holds_only_moves_that_were_played(folder, visitor, options):
    page = visitor(**options)
    page.goto(folder.serve().url + "/analysis#moves=e5d4(a1b2)(f4)b2e5i9")
    expect(page.locator("#problem")).to_contain_text("is illegal")
    expect_tree(page, "*e5d4(f4)b2")
    page.keyboard.press("End")
    page.route("**/api/positions", lambda route: route.abort())
    square(page.locator("#board"), "e4").click()
    expect(page.locator("#problem")).to_contain_text("cannot be reached")
    expect(square(page.locator("#board"), "e4")).not_to_have_attribute("data-side", "o")
    page.keyboard.press("Home")
    expect_tree(page, "*e5d4(f4)b2")


def test_every_box_takes_every_form_with_its_own_rules(host, visitor, size):
    page = visitor(**size)
    start_game(page, host, "On this device", rules="codingame")
    square(page, "f4").click()
    expect(page.locator("#history button")).to_have_count(1)
    game = page.url
    open_section(page, host, "Analysis")
    analysis = page.url.split("#")[0]
    after_f4 = "O to move, in the top right board."
    forms = [
        (f'[Rules "codingame"]\n\n{TIE_BREAK}', "CodinGame", "X has won, 4 boards to 3."),
        ("uttt-record: 1\nrules: codingame\nmoves: f4\n", "CodinGame", after_f4),
        ("9/9/9/5x3/9/9/9/9/9 o 2", "Standard", after_f4),
        ("uttt.ai/init?actions=x38", "Standard", after_f4),
        (analysis + "#rules=codingame&moves=f4(e5)", "CodinGame", after_f4),
        (game, "CodinGame", after_f4),
    ]
    for text, rules, status in forms:
        for box, button in [("#moves", "Use these moves"), ("#position", "Use this position")]:
            page.goto(analysis + "#moves=a1")
            expect_tree(page, "a1*")
            press(page, "Set up")
            page.fill(box, text)
            press(page, button)
            expect(page.locator("#status")).to_have_text(status)
            expect(page.locator("#terms")).to_contain_text(rules)
    for text, rules, _ in forms[1:]:
        page.get_by_role("link", name="Review", exact=True).click()
        page.fill("#record", text)
        press(page, "Review")
        expect(page.locator("#status")).to_contain_text(rules)
        expect(square(page, "f4")).to_have_attribute("data-side", "x")


def test_a_held_arrow_key_stays_within_safaris_limit_and_the_link_catches_up(folder, visitor):
    page = visitor()
    page.goto(f"{folder.serve().url}/analysis#moves={BLUNDERS.replace(' ', '')}")
    page.get_by_label("Live lines").uncheck()
    page.evaluate("window.changes = 0; navigation.addEventListener('currententrychange', () => changes++)")
    for key in (["ArrowLeft"] * 40 + ["ArrowRight"] * 40) * 2 + ["Home"]:
        page.keyboard.press(key)
    expect_tree(page, "*" + BLUNDERS.replace(" ", ""))
    assert page.evaluate("changes") < 100


def test_a_lost_games_review_opens_in_another_browser(host, visitor):
    page = visitor()
    lose_a_game(page, host)
    played = moves(page)
    page.locator("#review").click()
    press(page, "First position")
    other = visitor()
    other.goto(page.url)
    expect(other.locator("#history button")).to_have_count(len(played))
    expect(other.locator(".square[data-side]")).to_have_count(0)
