"""The static site through updates, bad hosts and shared origins, and what a browser keeps for it."""

import json
import re
import shutil
import threading

import pytest
from conftest import LONGEST_WAIT, NEXT, ROOT, SITE, site_version
from player import expect_moves, moves, open_section, play, press, start_game
from playwright.sync_api import expect

STORED = ROOT / "tests/data/format-7"
MODELS = [ROOT / "tests/data" / name for name in ("format-1/quick.uttt", "format-2/cells.uttt")]
VERSION = site_version()


def wait_for(page, condition):
    """Playwright's own wait takes a promise for true."""
    for _ in range(LONGEST_WAIT // 100):
        if page.evaluate(f"async () => Boolean({condition})"):
            return
        page.wait_for_timeout(100)
    raise AssertionError(condition)


def a_game_in_a_kept_site(page, site):
    start_game(page, site, opponent="randy")
    assert play(page, "e5")
    expect_moves(page, 2)
    wait_for(page, "navigator.serviceWorker.controller?.state === 'activated'")


def versions(page):
    """Those of the files that the page has loaded."""
    names = page.evaluate("performance.getEntriesByType('resource').map((each) => each.name)")
    return set(re.findall(r"/(?:js|css)-(\w+)/", " ".join(names)))


def plays_on(page, version):
    expect(page.locator("#status")).to_contain_text("Your move")
    count = len(moves(page))
    page.reload()
    expect_moves(page, count)
    assert play(page)
    expect_moves(page, count + 2)
    assert versions(page) == {version}


def update(page):
    """Has the browser look for an update, and returns when it has installed that or given it up."""
    page.evaluate(
        "navigator.serviceWorker.ready.then((registration) => registration.update()).then(() => {})"
    )
    wait_for(page, "!(await navigator.serviceWorker.ready).installing")


def take_update(page):
    """An attempt that began earlier may still fail."""
    for _ in range(3):
        update(page)


def answering(status, matching="", text="<h1>Back soon</h1>"):
    def intercept(handler):
        if matching not in handler.path:
            return False
        handler.send_response(status)
        handler.send_header("Content-Type", "text/html")
        handler.send_header("Cache-Control", "no-store")
        handler.end_headers()
        handler.wfile.write(text.encode())
        return True

    return intercept


def test_an_update_on_a_host_that_caches_comes_whole_and_spares_an_open_tab(site, next_site, visitor, size):
    site.headers = {"Cache-Control": "max-age=86400"}
    page = visitor(**size)
    a_game_in_a_kept_site(page, site)
    old = page.context.new_page()
    open_section(old, site, "Review")
    site.deploy(next_site)
    take_update(page)
    site.stop()
    plays_on(page, NEXT)

    old.fill("#record", "e5 d4")
    press(old, "Review")
    expect_moves(old, 2)
    assert versions(old) == {VERSION}
    old.close()
    plays_on(page, NEXT)
    wait_for(page, f"!(await caches.keys()).join().includes('{VERSION}')")


@pytest.mark.parametrize(
    "fault",
    [
        lambda handler: "puzzles.js" in handler.path,
        answering(200, "puzzles.js"),
        answering(200, "guide.html"),
    ],
    ids=["lost line", "another file", "another page"],
)
def test_an_update_that_is_not_whole_changes_nothing_and_is_tried_again(site, next_site, visitor, fault):
    page = visitor()
    a_game_in_a_kept_site(page, site)
    site.intercept = fault
    site.deploy(next_site)
    update(page)
    plays_on(page, VERSION)
    site.intercept = lambda handler: False
    take_update(page)
    plays_on(page, NEXT)


def test_the_kept_copy_answers_whatever_the_host_does(site, visitor, size):
    page = visitor(**size)
    a_game_in_a_kept_site(page, site)
    ended = threading.Event()
    try:
        for site.intercept in [*map(answering, (404, 500, 200)), lambda handler: ended.wait()]:
            plays_on(page, VERSION)
    finally:
        ended.set()


def test_a_host_that_redirects_and_drops_the_query_loses_no_game(site, visitor, size):
    def clean_urls(handler):
        path = handler.path.split("?")[0]
        if not path.endswith(".html"):
            handler.path = path + ".html" if re.search(r"/\w+$", path) else handler.path
            return False
        handler.send_response(301)
        handler.send_header("Location", path.removesuffix(".html"))
        handler.end_headers()
        return True

    site.intercept = clean_urls
    for workers in ("block", "allow"):
        page = visitor(service_workers=workers, **size)
        start_game(page, site, opponent="randy")
        assert play(page, "e5")
        expect_moves(page, 2)
        if workers == "allow":
            wait_for(page, "navigator.serviceWorker.controller")
            site.stop()
            page.goto(page.url.replace(".html", ""))
        plays_on(page, VERSION)
        press(page, "Resign")
        page.get_by_role("button", name="Really resign?").press("Enter")
        page.locator("#review").click()
        expect(page.locator("#graph polyline")).to_be_attached()


def test_each_copy_on_an_origin_and_each_file_of_a_server_has_its_own_list(folder, site, visitor, size):
    site.deploy(SITE, "second")
    server = folder.serve()

    def switch_copy():
        site.url = site.origin + ("/games/second" if site.url.endswith("uttt") else "/games/uttt")

    def switch_file():
        server.kill()
        server.args = [] if server.args else ["--db", "other.sqlite"]
        server.start()

    for host, switch in [(site, switch_copy), (server, switch_file)]:
        page = visitor(**size)
        for name in ("Al", "Bo"):
            start_game(page, host, name=name)
            switch()
        for name in ("Al", "Bo"):
            page.goto(host.url + "/", referer=host.url + "/guide")
            expect(page.locator("#games a")).to_have_text([re.compile(f"^{name} against.*Continue")])
            switch()


def test_a_server_works_when_the_browsers_storage_is_full(folder, visitor, size):
    server = folder.serve()
    page = visitor(**size)
    page.context.new_cdp_session(page).send(
        "Storage.overrideQuotaForOrigin", {"origin": server.url, "quotaSize": 1}
    )
    page.goto(server.url + "/guide")
    page.evaluate("""() => {
        for (let size = 2 ** 23; size >= 1; size /= 2)
            try { localStorage.setItem("full", (localStorage.getItem("full") ?? "") + "x".repeat(size)); } catch {}
    }""")
    wait_for(page, "navigator.serviceWorker.controller")
    page.get_by_label("Switch between light and dark").click()
    start_game(page, server, opponent="randy")
    page.reload()
    assert play(page)
    expect(page.locator("#problem")).to_be_empty()


def test_what_the_last_release_left_in_a_browser_opens_whole_on_a_host_that_caches(
    site, visitor, size, tmp_path
):
    """`browser.json` is what that site stored. Its page here is a stand-in, which is dead as a mixed one would be."""
    stored = json.loads((STORED / "browser.json").read_text())
    old = tmp_path / "old"
    old.mkdir()
    shutil.copy(STORED / "worker.js", old)
    (old / "index.html").write_text('<script>navigator.serviceWorker.register("worker.js")</script>')
    site.headers = {"Cache-Control": "max-age=86400"}
    site.deploy(old)
    page = visitor(**size)
    page.goto(site.url + "/", referer=site.url + "/guide.html")
    wait_for(page, "navigator.serviceWorker.controller")
    restore = """([{ localStorage: items, games, model: name }, bytes]) => new Promise((resolve) => {
        Object.assign(localStorage, items);
        const opening = indexedDB.open("uttt /games/uttt/", 1);
        opening.onsuccess = () => resolve();
        opening.onupgradeneeded = () => {
            const table = opening.result.createObjectStore("games");
            Object.entries(games).forEach(([id, text]) => table.put(text, id));
            opening.result.createObjectStore("models").put({ name, model: new Uint8Array(bytes) }, name);
        };
    })"""
    page.evaluate(restore, [stored, list(MODELS[0].read_bytes())])
    site.deploy(SITE)
    page.goto("about:blank")
    page.goto(site.url + "/")
    expect(page.locator("#new")).to_be_visible()
    site.stop()
    page.get_by_role("link", name="Play", exact=True).click()
    expect(page.locator("#games a")).to_have_count(len(stored["games"]))
    expect(page.locator("#models input")).to_have_value(stored["model"])
    page.locator("#games a", has_text=stored["model"]).click()
    expect_moves(page, 2)
    plays_on(page, VERSION)
    page.goto(f"{site.url}/game.html?id={next(iter(stored['games']))}")
    expect(page.locator("#history button").first).to_be_visible()


def test_two_models_of_one_name_are_two_opponents_with_their_own_rules(site, visitor, size):
    page = visitor(**size)

    def add(model, expected):
        open_section(page, site, "Play")
        expect(page.locator("#model")).to_be_visible()
        page.set_input_files("#model", {"name": "best.uttt", "mimeType": "", "buffer": model.read_bytes()})
        expect(page.locator("[name=opponent]")).to_have_value(expected)

    add(MODELS[0], "best.uttt")
    press(page, "Start the game")
    expect(page.locator("#terms")).to_have_text("CodinGame's rules")
    game = page.url
    add(MODELS[0], "best.uttt")
    add(MODELS[1], "best.uttt (2)")
    expect(page.locator("[name=rules]")).to_have_value("standard")
    page.get_by_label("The name of best.uttt (2)").fill("<b>Small")
    press(page, "Remove best.uttt")
    own = page.locator("[name=opponent] [label='Your models'] option")
    expect(own).to_have_text(["<b>Small"])
    page.reload()
    expect(own).to_have_text(["<b>Small"])
    page.goto(game)
    assert play(page)
    expect_moves(page, 2)


def test_a_clock_runs_on_through_a_reload(site, visitor, size):
    page = visitor(**size)
    start_game(page, site, opponent="randy", minutes=10)
    assert play(page, "e5")
    expect(page.locator("#near .clock")).to_have_text(re.compile(r"9:(5[0-6]|[0-4]\d)"))
    page.reload()
    expect_moves(page, 2)
    assert page.inner_text("#near .clock") <= "9:56" and page.inner_text("#near .clock").startswith("9:")
