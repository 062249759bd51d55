"""What happens around a game: finding it again, slow lines, lost replies, races and endings."""

import re

import pytest
from player import TIE_BREAK, expect_moves, friends, join, play, press, resign, square, start_game
from playwright.sync_api import expect


def test_every_game_is_listed_with_its_date_and_unfinished_ones_first(folder, visitor, options):
    server = folder.serve()
    page = visitor(**options)
    start_game(page, server, name="First")
    for _ in range(6):
        start_game(page, server, name="Later")
        press(page, "Abort")
        expect(page.locator("#status")).to_contain_text("aborted")
    start_game(page, server, "Watch two bots", x="randy", o="greedy")
    page.get_by_role("link", name="Play", exact=True).click()
    expect(page.locator("#games time")).to_have_count(8)
    expect(page.locator("#games a")).to_contain_text(["Randy against Greedy", "First", *["No result"] * 6])


def test_the_list_learns_that_a_watched_game_has_ended(folder, visitor):
    server = folder.serve()
    host, guest = friends(server, visitor)
    assert play(host, "e5") and play(guest, "d4")
    watcher = visitor(service_workers="block")
    watcher.goto(host.url)
    expect_moves(watcher, 2)
    watcher.goto("about:blank")
    resign(host)
    expect(host.locator("#status")).to_contain_text("lost")
    watcher.goto(server.url)
    expect(watcher.locator("#games")).to_contain_text(re.compile("won|wins"))


def test_the_host_has_their_own_seat_in_a_new_tab(folder, visitor, options):
    host = visitor(**options)
    start_game(host, folder.serve(), "A friend online")
    tab = host.context.new_page()
    tab.goto(host.input_value("#link"))
    expect(tab.locator("#near .note")).to_contain_text("You")
    expect(tab.locator("#join")).to_be_hidden()


@pytest.mark.parametrize("hears_news", [True, False])
def test_a_lost_reply_to_join_does_not_lose_the_seat(folder, visitor, options, hears_news):
    host, guest = visitor(), visitor(**options)
    start_game(host, folder.serve(), "A friend online")
    if not hears_news:
        guest.route("**/api/games/*?after=*", lambda route: None)
    guest.goto(host.input_value("#link"))
    guest.route("**/join", lambda route: (route.fetch(), route.abort()), times=1)
    press(guest, "Join the game")
    if not hears_news:
        expect(guest.locator("#join .fault")).to_contain_text("cannot be reached")
        press(guest, "Join the game")
    expect(guest.locator("#near .note")).to_contain_text("You")


def test_start_pressed_twice_on_a_slow_line_makes_one_game(folder, visitor, options):
    page = visitor(**options)
    page.goto(folder.serve().url)
    expect(page.locator(".opponent small").first).not_to_be_empty()
    held = []
    page.route("**/api/games", lambda route: held.append(route))
    with page.expect_request("**/api/games"):
        press(page, "Start the game")
    for _ in range(2):
        press(page, "Start the game")
    held[0].continue_()
    assert play(page)
    assert len(held) == 1


@pytest.mark.parametrize("slow", ["**/api/opponents", "**/js/lobby.js"])
def test_start_waits_for_what_has_not_loaded(folder, visitor, options, slow):
    page = visitor(**options)
    held = []
    page.route(slow, lambda route: held.append(route), times=1)
    with page.expect_request(slow):
        page.goto(folder.serve().url, wait_until="commit")
    press(page, "Start the game")
    expect(page.locator("#new")).to_have_attribute("aria-busy", "true")
    held[0].continue_()
    expect(page.locator("#far .name")).to_have_text("Champion level 3")


def test_a_tap_on_a_slow_line_shows_at_once_and_counts_once(folder, visitor, options):
    page = visitor(**options)
    start_game(page, folder.serve(), opponent="randy")
    held = []
    page.route("**/moves", lambda route: held.append(route), times=1)
    with page.expect_request("**/moves"):
        square(page, "e5").click()
    expect(square(page, "e5")).to_have_attribute("data-side", "x")
    for move in ("e5", "a1"):
        square(page, move).click(force=True)
    held[0].continue_()
    expect_moves(page, 2)
    page.locator(".legal").first.dblclick(delay=60)
    expect_moves(page, 4)
    expect(page.locator("#problem")).to_be_empty()

    page.route("**/moves", lambda route: route.abort(), times=1)
    page.locator(".legal").first.click()
    expect(page.locator("#problem")).to_contain_text("cannot be reached")
    expect(page.locator(".square[data-side]")).to_have_count(4)
    assert play(page)


def test_the_board_stays_put_and_the_words_name_boards_and_count_them(folder, visitor, size):
    page = visitor(**size)
    start_game(page, folder.serve(), "On this device", rules="codingame")
    places = set()
    said = set()
    for count, move in enumerate(TIE_BREAK.split(), 1):
        square(page, move).click()
        expect_moves(page, count)
        places.add(page.locator("#board").evaluate("(board) => board.offsetTop"))
        said.add(page.inner_text("#status").split(", ")[1])
    press(page, "First position")
    assert places == {page.locator("#board").evaluate("(board) => board.offsetTop")}
    assert "in the middle-right board." in said
    expect(page.locator("#status")).to_have_text("X wins, 4 boards to 3.")


def test_many_open_invitations_leave_a_connection_for_another_tab(folder, visitor, options):
    server = folder.serve()
    profile = visitor(**options).context
    tabs = [profile.new_page() for _ in range(8)]
    waiting = set()
    profile.on("request", lambda request: "?after=" in request.url and waiting.add(request))
    for event in ("requestfailed", "requestfinished"):
        profile.on(event, lambda request: waiting.discard(request))
    for tab in tabs:
        start_game(tab, server, "A friend online")
        assert len(waiting) <= 4
    guest = visitor()
    join(guest, tabs[0].input_value("#link"), "Bo")
    assert play(tabs[0], "e5") and play(guest, "d4")
    expect(guest.locator("#far .note")).not_to_contain_text("Has left")


def test_the_host_stays_the_host_at_the_network_address(folder, visitor, options):
    server = folder.serve()
    page = visitor(**options)
    route = start_game(page, server, "A friend online")
    expect(page.locator("#loopback")).to_contain_text("--host 0.0.0.0")
    # Another name of this machine stands for its network address.
    other = server.url.replace("127.0.0.1", "localhost")
    page.route("**/api/origin", lambda route: route.fulfill(json={"origin": other}))
    server.kill()
    expect(page.locator("#problem")).to_contain_text("cannot be reached")
    server.start()
    invitation = f"{other}/{route.replace('games', 'game')}"
    expect(page.locator("#link")).to_have_value(invitation)
    page.get_by_role("link", name="take your own seat").click()
    page.wait_for_url(invitation + "#")
    expect(page.locator("#status")).to_have_text("Waiting for your friend.")


def test_an_abort_that_the_opponents_move_overtakes_becomes_a_question(folder, visitor, options):
    host, guest = friends(folder.serve(), visitor, **options)
    assert play(host, "e5")
    held = []
    host.route("**/abort", lambda route: held.append(route))
    with host.expect_request("**/abort"):
        press(host, "Abort")
    assert play(guest, "d4")
    expect_moves(host, 2)
    held[0].continue_()
    expect(host.locator("#resign")).to_have_text("Really resign?")
    assert play(host, "b2")


def test_back_leaves_a_game(folder, visitor, options):
    page = visitor(**options)
    page.goto(folder.serve().url)
    expect(page.locator(".opponent small").first).not_to_be_empty()
    press(page, "Start the game")
    assert play(page)
    page.go_back()
    expect(page.locator("#games a").first).to_be_visible()
    expect(page.locator("#new")).to_be_visible()


def test_an_error_goes_when_something_works(folder, visitor, options):
    page = visitor(**options)
    start_game(page, folder.serve(), "On this device")
    square(page, "e5").click()
    expect_moves(page, 1)
    square(page, "a1").click(force=True)
    expect(page.locator("#problem")).to_contain_text("must be in the centre board")
    page.route("**/record", lambda route: route.abort())
    press(page, "Download")
    expect(page.locator("#problem")).to_contain_text("cannot be reached")
    press(page, "Previous move")
    expect(page.locator("#problem")).to_be_empty()


def test_a_loss_shows_while_looking_back_and_the_game_stays_finished(folder, visitor, options):
    page = visitor(**options)
    start_game(page, folder.serve(), opponent="randy", minutes=0.1)
    assert play(page, "e5")
    expect_moves(page, 2)
    press(page, "First position")
    expect(page.locator("#status")).to_have_text("You lost on time.")
    page.reload()
    expect(page.locator("#status")).to_have_text("You lost on time.")
    expect(page.locator(".board.finished")).to_be_visible()
    expect(page.locator(".legal, .playable, .to-move")).to_have_count(0)


def test_a_link_to_no_game_says_so_and_leads_home(folder, site, visitor, options):
    page = visitor(**options)
    for link in (folder.serve().url + "/game/0", site.url + "/game.html#id=0", site.url + "/game.html"):
        page.goto(link)
        expect(page.locator("#missing")).to_contain_text(re.compile("has no such game"))
        page.get_by_role("link", name="Start a game").click()
        expect(page.locator("#new")).to_be_visible()


def test_each_opponent_has_its_own_rating(folder, visitor, options):
    folder.run("export", "champion", "--out", "mine.uttt")
    server = folder.serve("mine.uttt")
    ratings = {offer["id"]: offer["elo"] for offer in server.call("opponents")["opponents"]}
    page = visitor(**options)
    page.goto(server.url)
    for opponent in ("greedy", "mine.uttt", "champion@level=7"):
        page.select_option("[name=opponent]", opponent)
        words = "Not rated" if opponent == "mine.uttt" else f"about {ratings[opponent]},"
        expect(page.locator(".opponent small").first).to_contain_text(words)
