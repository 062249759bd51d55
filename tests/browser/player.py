"""What a person does on the pages."""

import re
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
# A game between two weak bots.
BLUNDERS = (
    "d6 b8 e5 e4 d2 a4 a3 b7 e2 e6 e7 f3 i8 h6 d9 a7 a2 a5 a6 c7 h2 d5 c5 i4 i2 g5 b5 f5 "
    "i6 g7 a1 i5 h5 d4 f4 i3 g8 b4 f2 g4 g2"
)


# Under CodinGame's rules X wins this game on boards, and under the standard ones it is drawn.
TIE_BREAK = (
    "d6 b8 e5 e4 e1 e3 f8 g6 a7 c1 i1 i3 i9 g7 c2 h6 d8 b6 e9 e8 f4 g3 c8 g4 a2 a5 a4 b2 h3 f9 i8 "
    "i5 g5 c5 i6 i7 i2 h4 f2 i4 g1 a3 b7 f3 h9 d9 a9 a8 b4 e2 h1 d2 c4 h7 d1 e7 f1 b9 d7 c7 f7 c9"
)


def phone(width, height):
    return {**PHONE, "viewport": {"width": width, "height": height}}


def open_section(page, host, section):
    page.goto(host.url + "/", referer=host.url + "/guide")
    page.get_by_role("link", name=section, exact=True).click()


def in_link(page, key):
    return parse_qs(urlsplit(page.url).fragment).get(key, [""])[0]


def marks(page):
    return page.locator("#board .square").evaluate_all("all => all.map(each => each.dataset.side)")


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


def friends(server, visitor, **options):
    """A host and a guest in a game that has begun."""
    host = visitor(**options)
    guest = visitor()
    start_game(host, server, "A friend online", name="Al")
    join(guest, host.input_value("#link"), "Bo")
    return host, guest


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def resign(page):
    press(page, "Resign")
    page.get_by_role("button", name="Really resign?").press("Enter")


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
    expect(page.locator("#status")).to_have_text(re.compile("Your move|win|lost|drawn"))
    if "Your move" not in page.inner_text("#status"):
        return False
    made = len(moves(page))
    (square(page, move) if move else page.locator(".square.legal").first).click()
    expect(page.locator("#history button").nth(made)).to_be_attached()
    return True
