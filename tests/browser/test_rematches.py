"""Offers of a rematch, as both players see them."""

from player import expect_moves, friends, play, press, resign, start_game
from playwright.sync_api import expect


def after_a_game(folder, visitor, options):
    """The player who will offer, and the one who is asked, whose page is scrolled to its end."""
    asked, offerer = friends(folder.serve(), visitor, **options)
    assert play(asked, "e5") and play(offerer, "d4")
    resign(offerer)
    expect(asked.locator("#status")).to_contain_text("You win")
    asked.locator("#download").scroll_into_view_if_needed()
    return offerer, asked


def expect_news(page, text):
    expect(page.locator("#offer p")).to_have_text(text)
    expect(page.locator("#offer")).to_be_in_viewport(ratio=0.99)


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


def test_both_players_see_an_offer_declined_aborted_withdrawn_and_accepted(folder, visitor, options):
    offerer, asked = after_a_game(folder, visitor, options)

    def offer():
        press(offerer, "Rematch")
        expect(offerer.locator("#status")).to_have_text("Waiting for your friend.")
        expect_news(asked, "Bo offers a rematch.")

    offer()
    press(asked, "Decline")
    expect_news(asked, "You have declined the rematch.")
    expect(offerer.locator("#status")).to_have_text("Your friend has declined.")
    offerer.go_back()
    expect_news(offerer, "Al has declined the rematch.")

    offer()
    press(offerer, "Abort")
    expect_news(asked, "Bo has withdrawn the offer of a rematch.")
    offerer.go_back()

    offer()
    offerer.go_back()
    press(offerer, "Withdraw")
    expect_news(asked, "Bo has withdrawn the offer of a rematch.")

    offer()
    offerer.go_back()
    expect_news(offerer, "You have offered a rematch, and Al has not answered yet.")
    press(asked, "Accept the rematch")
    expect(offerer.locator("#status")).to_contain_text("Your move")
    assert play(offerer, "a1") and play(asked, "b2")


def test_a_rematch_is_offered_once_on_a_bad_line(folder, visitor, options):
    offerer, asked = after_a_game(folder, visitor, options)
    offerer.route("**/rematch", lambda route: route.abort(), times=1)
    press(offerer, "Rematch")
    expect(offerer.locator("#problem")).to_contain_text("cannot be reached")
    press(offerer, "Rematch")
    press(offerer, "Abort")
    expect(offerer.locator("#status")).to_contain_text("aborted")
    offerer.get_by_role("link", name="Play", exact=True).click()
    expect(offerer.locator("#games time")).to_have_count(2)
    expect_news(asked, "Bo has withdrawn the offer of a rematch.")
    press(asked, "Rematch")
    expect(asked.locator("#status")).to_have_text("Waiting for your friend.")


def test_a_rematch_against_a_bot_keeps_the_terms(host, visitor):
    page = visitor()
    start_game(page, host, opponent="greedy", rules="codingame", minutes=60)
    press(page, "Abort")
    press(page, "Rematch")
    expect(page.locator("#near")).to_have_attribute("data-side", "o")
    expect(page.locator("#far .name")).to_have_text("Greedy")
    expect(page.locator("#terms")).to_contain_text("CodinGame's rules, 60:00")


def test_a_rematch_against_a_pruned_checkpoint_takes_the_servers_copy(folder, visitor, size):
    folder.run(
        "train", "--config", "smoke", "--set", "generations=2", "--rules", "codingame", "--run", "mine"
    )
    page = visitor(**size)
    start_game(page, folder.serve("mine"), opponent="mine:1")
    (folder.path / "mine/checkpoints/gen-000001.ckpt").unlink()
    press(page, "Abort")
    press(page, "Rematch")
    expect_moves(page, 1)
    expect(page.locator("#far .name")).to_have_text("mine, generation 1")
    expect(page.locator("#terms")).to_have_text("CodinGame's rules")
