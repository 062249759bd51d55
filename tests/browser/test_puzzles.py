"""Puzzles, from self-play and from one's own mistakes."""

import json
import re

from player import in_link, open_section, play, press, square
from playwright.sync_api import expect


def asked(page):
    """The rules and the position of the step that the page asks about, once it does."""
    expect(page.locator(".board.active")).to_be_visible()
    link = page.evaluate("Object.fromEntries(new URLSearchParams(analyse.hash.slice(1)))")
    return link["rules"], link["position"]


def exact(folder, rules, position, *moves):
    flags = ["--rules", rules, "--position", position, "--moves", " ".join(moves), "--time", "90s", "--json"]
    return json.loads(folder.run("solve", *flags))


def solve(folder, page):
    """Plays a best move at each step, until the puzzle is solved."""
    while True:
        square(page, exact(folder, *asked(page))["best_moves"][-1]).click()
        expect(page.locator(".feedback")).to_contain_text("Right")
        expect(page.locator(".board.active, #puzzle.solved")).to_have_count(1)
        if page.locator("#puzzle.solved").count():
            return
        page.locator(".feedback").evaluate("(text) => text.replaceChildren()")


def test_a_wrong_move_is_punished_and_a_right_one_is_followed_to_the_end(folder, host, visitor, size):
    page = visitor(**size)
    open_section(page, host, "Puzzles")
    expect(page.locator(".task")).to_contain_text("Find the only move")
    first = page.url
    page.reload()
    rules, position = asked(page)
    truth = exact(folder, rules, position)
    before = page.locator(".square[data-side]").count()
    wrong = page.locator(f".legal:not([data-move={truth['best_moves'][0]}])").first
    move = wrong.get_attribute("data-move")
    wrong.click()
    is_drawn = exact(folder, rules, position, move)["value"] == "draw"
    expect(page.locator(".feedback")).to_contain_text(f"{move} {'only draws' if is_drawn else 'loses'}")
    own, other = ("X", "O") if " x " in position else ("O", "X")
    expect(page.locator(".task")).to_contain_text("drawn" if is_drawn else f"{other} has won")
    press(page, "Try again")
    expect(page.locator(".square[data-side]")).to_have_count(before)

    solve(folder, page)
    expect(page.locator(".task")).to_contain_text(f"{own} has won" if truth["value"] == "win" else "drawn")
    assert page.url == first
    press(page, "Next puzzle")
    page.wait_for_url(lambda url: url != first)
    press(page, "Solution")
    expect(page.locator(".board.finished")).to_be_visible()
    expect(page.locator("#puzzle.solved")).to_have_count(0)


def puzzle_with_two_solutions(server):
    for seed in range(100):
        puzzle = server.call("puzzle", {"seed": seed})["puzzle"]
        body = {"position": puzzle["positions"][0]["position"], "move": puzzle["solution"]}
        later = server.call("attempt", body)["next"]
        if later and len(later["solutions"]) > 1:
            return later
    raise AssertionError("no such puzzle")


def test_a_blunder_with_several_saving_moves_stays_until_it_is_solved_and_can_be_practised_again(
    folder, visitor, size
):
    server = folder.serve()
    puzzle = puzzle_with_two_solutions(server)
    position = puzzle["positions"][0]["position"]
    page = visitor(**size)
    page.goto(f"{server.url}/analysis#position={position}")
    press(page, "Play on from here")
    page.select_option("#opponent", "champion@level=11")
    press(page, "Start the game")
    expect(page.locator("#far .name")).to_have_text("Champion level 11")
    page.locator(
        ".legal" + "".join(f":not([data-move={move}])" for move in puzzle["solutions"])
    ).first.click()
    expect(page.locator("#history button").first).to_be_attached()
    while play(page):
        pass

    for _ in range(2):
        page.get_by_role("link", name="Puzzles").click()
        expect(page.locator(".task")).to_contain_text("Find the only move")
        page.select_option("#source", "mine")
        expect(page.locator(".task")).to_contain_text("Find a move")
        assert in_link(page, "position") == position
    page.reload()
    while "no more" not in page.inner_text(".task"):
        solve(folder, page)
        press(page, "Next puzzle")
        expect(page.locator(".task")).to_have_text(re.compile("Find|no more puzzles"))
    press(page, "Practise them again")
    assert asked(page)[1] == position
