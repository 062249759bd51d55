"""What a person does on the pages."""

import re

from playwright.sync_api import expect


def start_game(page, server, mode="A bot", side=None, name=None, minutes=None, **selects):
    """Fills in the first page's form, and returns the game's route."""
    page.goto(server.url + "/", referer=server.url + "/guide")
    expect(page.locator("[name=opponent] option").first).to_be_attached()
    page.get_by_label(mode, exact=True).check()
    for key, value in selects.items():
        page.select_option(f"select[name={key}]", value)
    if side:
        page.check(f"[name=side][value={side}]")
    if name:
        page.get_by_label("Your name").fill(name)
    if minutes:
        page.select_option("[name=clock]", "custom")
        page.get_by_label("Minutes each").fill(str(minutes))
        page.get_by_label("Seconds added").fill("0")
    page.get_by_role("button", name="Start the game").click()
    expect(page.locator("#status")).not_to_be_empty()
    return "games/" + page.url.rsplit("/", 1)[1]


def join(page, link, name):
    page.goto(link)
    page.get_by_label("Your name").fill(name)
    page.get_by_role("button", name="Join the game").click()
    expect(page.locator("#near .note")).to_contain_text("You")


def square(within, move):
    return within.locator(f"[data-move={move}]")


def moves(page):
    """The moves in the page's history."""
    labels = page.locator("#history button").evaluate_all("all => all.map(each => each.ariaLabel)")
    return [label.split()[1].rstrip(",") for label in labels]


def expect_moves(page, count):
    expect(page.locator("#history button")).to_have_count(count)


def play(page, move=None):
    """Waits for the turn and clicks a square: the first legal one by default. False if the game ended first."""
    expect(page.locator("#status")).to_have_text(re.compile("Your move|win|drawn"))
    if "Your move" not in page.inner_text("#status"):
        return False
    made = len(moves(page))
    (square(page, move) if move else page.locator(".square.legal").first).click()
    expect(page.locator("#history button").nth(made)).to_be_attached()
    return True
