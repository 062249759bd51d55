"""The main jobs in each browser engine. Playwright drives only its own builds of the other two, so this uses WebDriver.

It needs chromedriver, WebKitWebDriver, Xvfb, Firefox and geckodriver on the path.
"""

import json
import os
import shutil
import subprocess
from urllib.parse import parse_qs, urlsplit

import pytest
from conftest import LONGEST_WAIT, NEXT
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait


def program(*names):
    found = [path for path in map(shutil.which, names) if path]
    assert found, f"these tests need {names[0]} on the path"
    return found[0]


def chromium(_):
    options = webdriver.ChromeOptions()
    options.binary_location = program(os.environ.get("CHROMIUM", "chromium"))
    for flag in ["--headless", "--disable-background-networking", "--disable-component-update"]:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))


def firefox(display):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("-headless")
    options.enable_bidi = True
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"), env=display))


def webkit(display):
    return webdriver.WebKitGTK(service=webdriver.WebKitGTKService(program("WebKitWebDriver"), env=display))


@pytest.fixture(scope="module")
def display():
    with subprocess.Popen([program("Xvfb"), "-displayfd", "1"], stdout=subprocess.PIPE, text=True) as server:
        yield {**os.environ, "DISPLAY": ":" + server.stdout.readline().strip()}
        server.terminate()


@pytest.fixture(scope="module", params=[chromium, webkit, firefox])
def driver(request, display):
    with request.param(display) as driver:
        yield driver


class Tab:
    def __init__(self, driver):
        self.driver = driver

    def until(self, condition):
        wait = WebDriverWait(self.driver, LONGEST_WAIT / 1000, 0.05, [StaleElementReferenceException])
        return wait.until(lambda _: condition())

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector):
        return self.until(
            lambda: next((each for each in self.all(selector)[:1] if each.is_displayed()), None)
        )

    def click(self, selector):
        self.until(lambda: self.find(selector).click() or True)

    def expect(self, selector, *words):
        """The text of an element, once that holds one of `words`."""
        return self.until(
            lambda: next(
                (text for text in [self.find(selector).text] if any(word in text for word in words)), None
            )
        )

    def go(self, section):
        self.driver.find_element(By.LINK_TEXT, section).click()


@pytest.fixture(params=[(1200, 900), (360, 740)], ids=["desktop", "phone"])
def tab(request, driver, host):
    width, height = request.param
    if driver.name == "firefox":
        viewport = {"width": width, "height": height}
        driver.browsing_context.set_viewport(context=driver.current_window_handle, viewport=viewport)
    elif driver.name == "chrome":
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    else:
        driver.set_window_size(width, height)
    driver.get(host.url + "/")
    tab = Tab(driver)
    tab.find("#sample .square")
    # WebKit's window has a least width, at which the pages have a phone's layout too.
    assert (driver.execute_script("return innerWidth") < 640) == (width == 360)
    yield tab
    assert tab.all("#problem")[0].text == "" and not tab.all("#outdated")[0].is_displayed()
    driver.get("about:blank")


def test_a_game_its_review_a_puzzle_and_the_lessons(tab, folder):
    tab.click("#new .primary")
    while "Your move" in tab.expect("#status", "Your move", "win", "lost", "drawn"):
        made = len(tab.all("#history button"))
        tab.click(".active .legal")
        tab.until(lambda made=made: len(tab.all("#history button")) > made)
    made = len(tab.all("#history button"))

    tab.click("#review")
    tab.find("#graph")
    assert len(tab.all("#history button")) == made
    # As a held key does, this changes the page's link far more often than Safari allows.
    tab.find("body").send_keys((Keys.LEFT * 15 + Keys.RIGHT * 15) * 8 + Keys.HOME)
    tab.until(lambda: "#move=0&" in tab.driver.current_url)
    tab.find(".hint.best")

    tab.go("Puzzles")
    while tab.find(".board.active, #puzzle.solved").tag_name != "section":
        link = parse_qs(urlsplit(tab.find("#analyse").get_attribute("href")).fragment)
        move = json.loads(folder.run("solve", "--position", link["position"][0], "--json"))["best_moves"][0]
        tab.click(f"[data-move={move}]")
        tab.expect(".feedback", f"Right: {move}")
    tab.expect(".task", "has won", "drawn")

    tab.go("Guide")
    for lesson, move in [(1, "f4"), (1, "h2"), (2, "a9"), (3, "b3"), (4, "c9")]:
        tab.click(f"#lesson-{lesson} .active .legal[data-move={move}]")
        tab.expect(f"#lesson-{lesson} .feedback", "confined" if move == "f4" else "Right")
    assert len(tab.all(".solved")) == 4


def test_the_static_site_is_updated_whole_and_then_needs_no_host(driver, site, next_site):
    tab = Tab(driver)
    driver.get(site.url + "/")
    tab.until(lambda: driver.execute_script("return Boolean(navigator.serviceWorker.controller)"))
    site.deploy(next_site)
    driver.get(site.url + "/guide.html")
    shown = (
        "return caches.match('./', { cacheName: 'uttt /games/uttt/ current' }).then((name) => name.text())"
    )
    tab.until(lambda: NEXT in driver.execute_script(shown))
    site.stop()
    driver.get(site.url + "/")
    tab.find("#sample .square")
    assert NEXT in tab.all("script")[0].get_attribute("src")
