"""The built binary, a server, and a headless Chromium.

`UTTT` names the binary (target/release/uttt), `SITE` the built static site (target/site),
and `CHROMIUM` the browser (chromium on the path).
"""

import json
import os
import re
import shutil
import subprocess
import threading
import urllib.request
from contextlib import closing, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from player import PHONE
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).resolve().parents[2]
UTTT = os.environ.get("UTTT", ROOT / "target/release/uttt")
SITE = Path(os.environ.get("SITE", ROOT / "target/site"))
# The version of `next_site`.
NEXT = "0000beef"
# Only a hang takes this many milliseconds.
LONGEST_WAIT = 90_000
expect.set_options(timeout=LONGEST_WAIT)


class Folder:
    """A test's folder, and the commands that run in it."""

    def __init__(self, path):
        self.path = path
        self.processes = []

    def start(self, *args):
        self.processes.append(
            subprocess.Popen([UTTT, *args], cwd=self.path, stdout=subprocess.PIPE, text=True)
        )
        return self.processes[-1]

    def run(self, *args):
        process = self.start(*args)
        output = process.communicate()[0]
        assert process.returncode == 0
        return output

    def serve(self, *args):
        return Server(self, args)


class Server:
    def __init__(self, folder, args):
        self.folder = folder
        self.args = args
        self.url = "http://127.0.0.1:0"
        self.start()

    def start(self):
        self.process = self.folder.start("serve", "--port", self.url.rsplit(":", 1)[1], *self.args)
        self.url = self.process.stdout.readline().strip().rstrip("/")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def call(self, route, body=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(
            f"{self.url}/api/{route}", data, {"content-type": "application/json"}
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return json.load(response)


class StaticHost:
    """A plain file server, with the static site under a sub-path. A test may set how it behaves."""

    def __init__(self, folder):
        assert SITE.is_dir(), f"these tests need the static site: scripts/build-web.sh {SITE}"
        host = self
        self.folder = folder / "games"
        self.folder.mkdir()
        self.deploy(SITE)
        self.headers = {}
        # Given the handler of a request, this may answer it and return True.
        self.intercept = lambda handler: False

        class Handler(SimpleHTTPRequestHandler):
            def do_GET(self):
                # A file's date says nothing here, since a test may deploy an older one.
                del self.headers["If-Modified-Since"]
                with suppress(ConnectionError):
                    host.intercept(self) or super().do_GET()

            def end_headers(self):
                for name, value in host.headers.items():
                    self.send_header(name, value)
                super().end_headers()

        class Patient(ThreadingHTTPServer):
            request_queue_size = 128

        self.server = Patient(("127.0.0.1", 0), lambda *request: Handler(*request, directory=folder))
        self.origin = f"http://127.0.0.1:{self.server.server_port}"
        self.url = self.origin + "/games/uttt"
        threading.Thread(target=self.server.serve_forever).start()

    def deploy(self, files, name="uttt"):
        (self.folder / name).unlink(missing_ok=True)
        (self.folder / name).symlink_to(files.resolve())

    def stop(self):
        self.server.shutdown()
        self.server.server_close()


class Proxy:
    """A reverse proxy that serves `server` under a sub-path, and nothing outside it."""

    def __init__(self, server):
        class Forward(BaseHTTPRequestHandler):
            def forward(self):
                if not self.path.startswith("/play/uttt/"):
                    return self.send_error(404)
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                with closing(HTTPConnection(server.url.removeprefix("http://"))) as behind, suppress(OSError):
                    behind.request(
                        self.command, self.path.removeprefix("/play/uttt"), body, dict(self.headers)
                    )
                    answer = behind.getresponse()
                    self.send_response_only(answer.status)
                    for name, value in answer.getheaders():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(answer.read())

            do_GET = do_POST = forward

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Forward)
        self.url = f"http://127.0.0.1:{self.server.server_port}/play/uttt"
        threading.Thread(target=self.server.serve_forever).start()


@pytest.fixture
def proxy(folder):
    proxy = Proxy(folder.serve())
    yield proxy
    proxy.server.shutdown()
    proxy.server.server_close()


@pytest.fixture
def site(tmp_path):
    host = StaticHost(tmp_path)
    yield host
    host.stop()


def site_version():
    return re.search(r"js-(\w+)/", (SITE / "index.html").read_text())[1]


@pytest.fixture
def next_site(tmp_path):
    """The site as a later build would write it: every name of the version differs."""
    own = site_version()
    folder = shutil.copytree(SITE, tmp_path / "next")
    for name in ("css", "js"):
        (folder / f"{name}-{own}").rename(folder / f"{name}-{NEXT}")
    for path in [*folder.glob("*.html"), folder / "worker.js"]:
        path.write_text(path.read_text().replace(own, NEXT).replace(f"?{NEXT}", f"?{own}"))
    return folder


@pytest.fixture(params=["server", "static"])
def host(request, folder):
    return folder.serve() if request.param == "server" else request.getfixturevalue("site")


@pytest.fixture(params=[{}, PHONE], ids=["desktop", "phone"])
def size(request):
    return request.param


@pytest.fixture
def options(size):
    """A service worker would hide requests from a test's routes."""
    return {"service_workers": "block", **size}


@pytest.fixture
def folder(tmp_path):
    folder = Folder(tmp_path)
    yield folder
    for process in folder.processes:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def launch():
    """Playwright's Chromium, and the options that start the system's own."""
    path = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert path, "these tests need Chromium on the path, or its path in CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium, {"executable_path": path}


@pytest.fixture(scope="session")
def browser(launch):
    chromium, options = launch
    return chromium.launch(**options)


@pytest.fixture
def visitor(browser):
    """Makes a page in a browser profile of its own. A script's error or a breach of the page's policy fails the test."""
    contexts = []
    faults = []

    def make(**options):
        context = browser.new_context(**options)
        contexts.append(context)
        context.set_default_timeout(LONGEST_WAIT)
        context.on("weberror", lambda fault: faults.append(fault.error.message))
        context.on(
            "console", lambda line: "Content Security Policy" in line.text and faults.append(line.text)
        )
        return context.new_page()

    yield make
    for context in contexts:
        context.close()
    assert faults == []
