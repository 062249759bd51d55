"""Games in a real browser, from the first page to their end."""

import re

from player import expect_moves, join, moves, play, square, start_game
from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_whole_game_against_a_trained_model_and_its_review(folder, visitor):
    folder.run("train", "--config", "smoke", "--run", "mine")
    server = folder.serve("mine")
    page = visitor()
    route = start_game(page, server, opponent="mine:12", side="o", rules="codingame")
    expect(page.locator("#far")).to_contain_text("mine, generation 12")
    while play(page):
        pass
    game = server.call(route)
    assert (game["status"], game["rules"], game["moves"]) == ("over", "codingame", moves(page))
    winner = game["ending"]["winner"]
    expect(page.locator("#status")).to_contain_text({"x": "You lost", "o": "You win", None: "drawn"}[winner])
    assert f"X wins {100 * (winner == 'x')}%" in page.get_attribute("#advantage", "aria-label")

    page.get_by_role("button", name="First position").click()
    expect(page.locator(".square[data-side]")).to_have_count(0)
    page.keyboard.press("ArrowRight")
    expect(square(page, game["moves"][0])).to_have_attribute("data-side", "x")

    page.locator("#review").click()
    expect_moves(page, len(game["moves"]))
    page.get_by_role("button", name="First position").click()
    expect(page.locator(".hint.best")).to_have_count(1)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert f"moves: {' '.join(game['moves'])}\n" in download.value.path().read_text()


def test_two_browsers_play_each_other_and_names_stay_text(folder, visitor):
    server = folder.serve()
    (host, guest, spectator) = [visitor() for _ in range(3)]
    start_game(host, server, "A friend online", name=MARKUP)
    link = host.input_value("#link")
    join(guest, link, "Bo & <b>Co</b>")
    expect(host.locator("#far .name")).to_have_text("Bo & <b>Co</b>")
    expect(guest.locator("#far .name")).to_have_text(MARKUP)
    spectator.goto(link)
    players = [host, guest]
    while play(players[0]):
        players.reverse()
    for page in (host, guest, spectator):
        expect(page.locator("#status")).to_have_text(re.compile("win|lost|drawn"))
        assert moves(page) == moves(host) and len(moves(page)) >= 17
        expect(page.locator("main img, .name *")).to_have_count(0)
    host.get_by_role("link", name="New game").click()
    expect(host.locator("#games")).to_contain_text(MARKUP)
    expect(host.locator("main img")).to_have_count(0)


def test_a_game_survives_a_reload_a_closed_tab_and_a_killed_server(folder, visitor):
    server = folder.serve()
    page = visitor()
    start_game(page, server, opponent="greedy", minutes=60)
    play(page, "e5")
    expect_moves(page, 2)
    before = moves(page)
    page.reload()
    expect_moves(page, 2)
    assert moves(page) == before and play(page)
    expect_moves(page, 4)

    profile = page.context
    before = moves(page)
    page.close()
    page = profile.new_page()
    page.goto(server.url)
    expect_moves(page, 4)

    server.kill()
    expect(page.locator("#problem")).to_contain_text("cannot be reached")
    server.start()
    expect(page.locator("#problem")).to_be_empty()
    assert moves(page) == before and play(page)
    expect_moves(page, 6)


def test_a_player_who_runs_out_of_time_loses(folder, visitor):
    server = folder.serve()
    page = visitor()
    route = start_game(page, server, opponent="randy", minutes=0.05)
    play(page, "e5")
    expect(page.locator("#status")).to_have_text("You lost on time.")
    expect(page.locator("#near .clock")).to_have_text("0:00.0")
    assert server.call(route)["ending"] == {"winner": "o", "reason": "time"}


def test_a_player_who_leaves_may_return_and_loses_by_staying_away(folder, visitor):
    server = folder.serve()
    host = visitor()
    guest = visitor()
    start_game(host, server, "A friend online")
    link = host.input_value("#link")
    join(guest, link, "Bo")
    assert play(host, "e5") and play(guest, "d4")
    profile = guest.context
    guest.close()
    expect(host.locator("#far .note")).to_have_text(re.compile(r"Has left, with 4:\d\d to return"))
    guest = profile.new_page()
    guest.goto(link)
    expect(host.locator("#far .note")).to_be_empty()
    assert play(host) and play(guest)

    server.kill()
    guest.close()
    server.args = ["--abandon-after", "5s"]
    server.start()
    expect(host.locator("#status")).to_have_text("You win by abandonment.")


def test_the_wait_for_a_friend_is_no_absence(folder, visitor):
    server = folder.serve("--abandon-after", "6s")
    host = visitor()
    guest = visitor()
    route = start_game(host, server, "A friend online")
    guest.goto(host.input_value("#link"))
    host.close()
    # Only time itself shows that nothing happens once the allowed absence is over.
    guest.wait_for_timeout(6500)
    game = server.call(f"{route}/join", {})["game"]
    left = server.call(f"{route}?after={game['version']}")
    assert left["status"] == "playing" and left["x"]["seconds_to_return"] > 0


def test_two_bots_play_for_a_spectator(folder, visitor):
    page = visitor()
    start_game(page, folder.serve(), "Watch two bots", x="champion@level=9", o="jardinerito")
    expect(page.locator("#history button").nth(2)).to_be_attached()
    expect(page.locator(".board.active, #resign:visible")).to_have_count(0)


def test_the_board_works_by_keyboard_and_tells_a_screen_reader(folder, visitor):
    page = visitor()
    start_game(page, folder.serve(), "On this device")
    while page.evaluate("document.activeElement.role") != "gridcell":
        page.keyboard.press("Tab")
    for key in ("ArrowRight", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#announcer")).to_have_text("X played f4. O to move, in the top right board.")
    expect(page.get_by_role("gridcell", name="f4, X, last move, centre board")).to_be_focused()
    page.keyboard.press("n")
    expect(page.get_by_role("gridcell", name="g1, empty, legal, top right board")).to_be_focused()
    page.keyboard.press("Space")
    expect_moves(page, 2)
    for label in ("Resign", "Really resign?"):
        page.get_by_role("button", name=label).press("Enter")
    expect(page.locator("#status")).to_have_text("O wins by resignation.")
