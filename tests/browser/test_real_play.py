"""What happens around a game: finding it again, slow lines, lost replies, races and endings."""

import re

import pytest
from player import PHONE, expect_moves, friends, play, press, resign, square, start_game
from playwright.sync_api import expect


@pytest.fixture(params=[{}, PHONE], ids=["desktop", "phone"])
def options(request):
    """A service worker would hide requests from a test's routes."""
    return {"service_workers": "block", **request.param}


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


def test_friends_play_a_rematch_with_their_sides_changed(folder, visitor, options):
    host, guest = friends(folder.serve(), visitor, **options)
    assert play(host, "e5") and play(guest, "d4")
    resign(host)
    press(host, "Rematch")
    expect(host.locator("#status")).to_have_text("Waiting for your friend.")
    press(guest, "Accept the rematch")
    expect(guest.locator("#status")).to_contain_text("Your move")
    assert play(guest, "a1") and play(host, "b2")
    expect(host.locator("#near")).to_have_attribute("data-side", "o")
    expect(host.locator("#far .name")).to_have_text("Bo")


def test_two_offers_of_a_rematch_at_once_make_one_game(folder, visitor):
    host, guest = friends(folder.serve(), visitor, service_workers="block")
    assert play(host, "e5") and play(guest, "d4")
    resign(host)
    held = []
    host.route("**/rematch", lambda route: held.append(route))
    with host.expect_request("**/rematch"):
        press(host, "Rematch")
    press(guest, "Rematch")
    expect(guest.locator("#status")).to_have_text("Waiting for your friend.")
    expect(host.locator("#rematch")).to_have_text("Accept the rematch")
    held[0].continue_()
    host.wait_for_url(guest.url.split("#")[0] + "*")
    assert play(guest, "a1") and play(host, "b2")


def test_a_rematch_is_offered_once_on_a_bad_line_and_anew_after_an_abort(folder, visitor):
    host, guest = friends(folder.serve(), visitor, service_workers="block")
    assert play(host, "e5") and play(guest, "d4")
    resign(host)
    finished = host.url
    host.route("**/rematch", lambda route: route.abort(), times=1)
    press(host, "Rematch")
    expect(host.locator("#problem")).to_contain_text("cannot be reached")
    press(host, "Rematch")
    press(host, "Abort")
    expect(host.locator("#status")).to_contain_text("aborted")
    host.get_by_role("link", name="Play", exact=True).click()
    expect(host.locator("#games time")).to_have_count(2)

    press(guest, "Accept the rematch")
    expect(guest.locator("#status")).to_have_text("Waiting for your friend.")
    host.goto(finished)
    press(host, "Accept the rematch")
    host.wait_for_url(guest.url.split("#")[0] + "*")
    assert play(guest, "a1") and play(host, "b2")


def test_the_list_learns_that_a_watched_game_ended_or_is_gone(folder, visitor):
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

    start_game(watcher, server)
    watcher.route("**/api/games/*", lambda route: route.fulfill(status=404, json={"error": "no such game"}))
    watcher.goto(server.url)
    expect(watcher.locator("#games")).to_contain_text("No longer kept")


def test_a_rematch_against_a_bot_keeps_the_terms(folder, visitor):
    page = visitor()
    start_game(page, folder.serve(), opponent="greedy", rules="codingame", minutes=60)
    press(page, "Abort")
    press(page, "Rematch")
    expect(page.locator("#near")).to_have_attribute("data-side", "o")
    expect(page.locator("#far .name")).to_have_text("Greedy")
    expect(page.locator("#terms")).to_contain_text("CodinGame's rules, 60:00")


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
    for link in (folder.serve().url + "/game/0", site.url + "/game.html?id=0", site.url + "/game.html"):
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
