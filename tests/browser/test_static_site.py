"""The static site and the JavaScript package, which `scripts/build-web.sh` has written to the folder `SITE`."""

import gzip
import json

import pytest
from conftest import ROOT, SITE
from player import expect_moves, moves, play, square, start_game
from playwright.sync_api import expect

MODEL = ROOT / "tests/data/format-1/quick.uttt"


def in_package(visitor, site, body, argument=None):
    """What `body` returns, in a page that has imported the package."""
    page = visitor()
    page.goto(site.url + "/uttt/package.json")
    imports = 'const { Game, Bot, Model, SQUARES } = await import("./index.js");'
    return page.evaluate(f"async (argument) => {{ {imports} {body} }}", argument)


def test_the_whole_site_is_under_a_megabyte_and_a_half_compressed():
    assert (
        sum(len(gzip.compress(path.read_bytes())) for path in SITE.rglob("*") if path.is_file()) < 1_500_000
    )


def test_after_one_visit_a_game_its_review_and_the_guide_need_no_server(site, visitor):
    page = visitor()
    page.goto(site.url + "/")
    page.wait_for_function("navigator.serviceWorker.controller")
    site.stop()
    page.reload()
    start_game(page, site, opponent="champion@level=2", side="o", minutes=60)
    assert play(page)
    expect_moves(page, 3)
    before = moves(page)
    page.reload()
    expect_moves(page, 3)
    assert moves(page) == before
    while play(page):
        pass
    count = len(moves(page))
    page.locator("#review").click()
    expect(page.locator("#graph polyline")).to_be_attached()
    expect_moves(page, count)
    page.get_by_role("link", name="Guide").click()
    square(page.locator("#lesson-1"), "f4").click()
    expect(page.locator("#lesson-1 .feedback")).to_contain_text("confined to the top right")


def test_a_dropped_model_is_kept_as_an_opponent_and_a_damaged_one_is_refused(site, visitor):
    page = visitor()
    page.goto(site.url + "/")
    expect(page.locator("#model")).to_be_visible()
    page.set_input_files("#model", {"name": "bad.uttt", "mimeType": "", "buffer": MODEL.read_bytes()[:999]})
    expect(page.locator("#problem")).to_contain_text("Cannot read bad.uttt")
    drop = """(bytes) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "<b>mine.uttt"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }"""
    page.evaluate(drop, list(MODEL.read_bytes()))
    expect(page.locator("[name=opponent]")).to_have_value("<b>mine.uttt")
    start_game(page, site, opponent="<b>mine.uttt", side="o")
    expect_moves(page, 1)
    expect(page.locator("#far .name")).to_have_text("<b>mine.uttt")


def test_a_flag_falls_and_two_bots_play(site, visitor):
    page = visitor()
    start_game(page, site, opponent="randy", minutes=0.05)
    play(page, "e5")
    expect(page.locator("#status")).to_contain_text("on time")
    start_game(page, site, "Watch two bots", x="champion@level=9", o="jardinerito")
    expect(page.locator("#history button").nth(2)).to_be_attached()


@pytest.mark.parametrize("player", ["champion@200", "champion@level=2"])
def test_the_package_chooses_as_the_binary_does(folder, site, visitor, player):
    flags = ["--player", player, "--seed", "7", "--rules", "codingame", "--moves", "e5 d4 b2", "--json"]
    theirs = json.loads(folder.run("analyze", *flags))
    body = """const game = new Game({ rules: "codingame", moves: "e5 d4" });
        game.play("b2");
        return new Bot(argument, { seed: 7 }).analyze(game);"""
    ours = in_package(visitor, site, body, player)
    assert ours["bestMove"] == theirs["best_move"]
    assert ours["wdl"] == pytest.approx(theirs["wdl"], abs=0.01)


def test_a_stored_game_against_a_numbered_champion_goes_on_against_a_level(site, visitor):
    page = visitor()
    start_game(page, site)
    stored = (ROOT / "tests/data/format-3/browser-game.json").read_text()
    game = json.loads(stored)["id"]
    put = """([id, stored]) => new Promise((resolve) => {
        indexedDB.open("uttt /games/uttt/").onsuccess = ({ target }) => {
            const transaction = target.result.transaction("games", "readwrite");
            transaction.objectStore("games").put(stored, id);
            transaction.oncomplete = () => resolve();
        };
    })"""
    page.evaluate(put, [game, stored])
    page.goto(f"{site.url}/game.html?id={game}")
    expect_moves(page, 2)
    expect(page.get_by_text("Champion level 5").first).to_be_visible()
    assert play(page)
    expect_moves(page, 4)


def test_a_model_gives_a_row_for_each_game_and_plays_in_a_bot(site, visitor):
    body = """const model = new Model(new Uint8Array(argument));
        const game = new Game({ rules: "codingame", moves: ["e5", "d4"] });
        const { policy, wdl } = model.evaluate([new Game(), game]);
        const best = SQUARES[policy[1].indexOf(Math.max(...policy[1]))];
        return [best, await new Bot("mine@1", { model }).choose(game), wdl[1][0], game.legalMoves().length];"""
    assert in_package(visitor, site, body, list(MODEL.read_bytes())) == [
        "a1",
        "a1",
        pytest.approx(0.6058, abs=2e-3),
        9,
    ]


def test_a_given_model_plays_under_any_name_and_other_rules_than_its_own_are_told(site, visitor):
    body = """const warnings = [];
        console.warn = (text) => warnings.push(text);
        const bot = new Bot("randy@20", { model: new Model(new Uint8Array(argument)) });
        const analysis = await bot.analyze(new Game());
        return [analysis.wdl !== null, analysis.warning, warnings];"""
    is_searched, warning, told = in_package(visitor, site, body, list(MODEL.read_bytes()))
    assert is_searched and "codingame" in warning and told == [warning]


def test_the_page_runs_on_while_a_bot_thinks_and_can_end_its_search(site, visitor):
    body = """const bot = new Bot("champion@600s");
        const thinking = bot.choose(new Game()).catch((fault) => fault.message);
        await new Promise((resolve) => setTimeout(resolve, 500));
        bot.close();
        return thinking;"""
    assert in_package(visitor, site, body) == "the search was ended"


def test_bad_input_throws_our_messages_and_the_package_goes_on(site, visitor):
    body = """const game = new Game();
        const bot = new Bot("randy");
        while (!game.outcome) game.play(await bot.choose(game));
        const attempts = [
            () => new Game({ moves: "e5" }).play("a1"),
            () => new Game().play(5),
            () => new Model(new Uint8Array(99)),
            () => new Model().evaluate([game]),
            () => new Bot("champion@levle=3"),
            () => new Bot("champion@threads=2"),
            () => bot.choose(game),
            () => new Bot("champion@1").choose(new Game()).then((move) => { throw new Error(move.length) }),
        ];
        return Promise.all(attempts.map((attempt) => Promise.try(attempt).catch((fault) => fault.message)));"""
    expected = [
        "a1 is illegal",
        "a string",
        "not a",
        "game 0 is over",
        "`level`",
        "one thread",
        "is over",
        "2",
    ]
    for message, part in zip(in_package(visitor, site, body), expected, strict=True):
        assert part in message


def test_a_page_of_an_allowed_origin_calls_the_server_and_no_other_does(folder, site, visitor):
    server = folder.serve("--allow-origin", site.origin)
    ask = """(url) => fetch(url, {
        method: "POST", headers: { "content-type": "application/json" }, body: '{"limit": 1}',
    }).then((response) => response.status, () => "refused")"""
    page = visitor()
    for url, expected in [(site.url, 200), (site.url.replace("127.0.0.1", "localhost"), "refused")]:
        page.goto(url + "/uttt/package.json")
        assert page.evaluate(ask, server.url + "/api/move") == expected
