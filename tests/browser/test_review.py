"""The Review page: mistakes, failed requests, and texts of several games."""

import pytest
from player import BLUNDERS, PHONE, expect_moves, marks, open_section, phone, press, square
from playwright.sync_api import expect


def review(page, host, text):
    open_section(page, host, "Review")
    page.fill("#record", text)
    press(page, "Review")


def test_a_mistake_is_shown_on_the_position_before_it_and_then_after(host, visitor, size):
    page = visitor(**size)
    review(page, host, BLUNDERS)
    expect(page.locator("#turns button").first).to_be_visible()
    for turn in page.locator("#turns button").all():
        turn.click()
        number, played = turn.inner_text().replace("?", "").split(".")
        played = square(page, played.strip())
        expect(played.locator(".hint.mistake")).to_be_visible()
        expect(page.locator(".square.legal .hint.best")).to_have_count(1)
        before = marks(page)
        assert sum(map(bool, before)) == int(number) - 1
        page.keyboard.press("ArrowRight")
        expect(page.locator(".square[data-side]")).to_have_count(int(number))
        page.keyboard.press("ArrowLeft")
        assert marks(page) == before


@pytest.mark.parametrize("screen", [PHONE, phone(375, 560)])
def test_a_phone_shows_a_turning_points_board_and_explanation_together(folder, visitor, screen):
    page = visitor(**screen)
    review(page, folder.serve(), BLUNDERS)
    for control in (page.locator("#turns button").last, page.locator("#history button", has_text="?").first):
        page.get_by_role("link", name="Another").scroll_into_view_if_needed()
        control.tap()
        for part in ("#board", "#verdict"):
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)


def test_the_static_site_keeps_a_review_for_the_next_time(site, visitor):
    page = visitor()
    review(page, site, BLUNDERS)
    expect_moves(page, 41)
    first = page.inner_text("#turns")
    page.reload()
    expect(page.locator("#turns")).to_have_text(first, use_inner_text=True)
    # Only the kept answer can hold this name.
    page.evaluate("""() => new Promise((resolve) => {
        indexedDB.open("uttt reviews /games/uttt/").onsuccess = ({ target }) => {
            const table = target.result.transaction("reviews", "readwrite").objectStore("reviews");
            table.openCursor().onsuccess = ({ target: { result: row } }) => {
                const answer = JSON.parse(row.value);
                const body = JSON.stringify({ ...JSON.parse(answer.body), tags: { x: "Kept" } });
                row.update(JSON.stringify({ ...answer, body })).onsuccess = () => resolve();
            };
        };
    })""")
    page.reload()
    expect(page.locator("#near .name")).to_have_text("Kept")


def test_a_review_that_failed_is_tried_again(folder, visitor, options):
    page = visitor(**options)
    page.route("**/api/review", lambda route: route.abort(), times=2)
    review(page, folder.serve(), "e5 d4 b2")
    expect(page.locator("#failed")).to_contain_text("cannot be reached")
    page.reload()
    press(page, "Try again")
    expect_moves(page, 3)


def test_the_games_of_a_text_are_stepped_through_even_after_a_reload(host, visitor, size):
    page = visitor(**size)
    review(page, host, "moves: e5\n\nuttt-record: 1\nmoves: e5 d4\n\nuttt-record: 1\nmoves: a1 b2 e5\n")
    for button, number in [("Previous game", 3), ("Previous game", 2), ("Next game", 1), (None, 2)]:
        expect(page.locator("#status")).to_contain_text(f"game {number} of 3")
        expect_moves(page, number)
        page.reload()
        if button:
            press(page, button)
    page.go_back()
    expect(page.locator("#status")).to_contain_text("game 1 of 3")
