"""The JavaScript package from its tarball, in each setting where people use a module. The tools come from `tests/lint`."""

import re
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from conftest import ROOT, SITE

TOOLS = ROOT / "tests/lint/node_modules"
EXAMPLE = re.search(r"```js\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
# esbuild's default format has no top-level await, which the example's own lines use.
IN_A_FUNCTION = re.sub(r"\n\n(.*)", r"\n(async () => {\n\1})();\n", EXAMPLE, count=1, flags=re.DOTALL)
RESULT = r"Result: (x|o|draw)"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    tarball = subprocess.check_output(
        ["npm", "pack", "--silent", SITE / "uttt"], cwd=folder, text=True
    ).strip()
    (folder / "package.json").write_text('{"type": "module"}')
    subprocess.run(["npm", "install", "--offline", "--silent", tarball], cwd=folder, check=True)
    return folder


@pytest.fixture
def project(installed, tmp_path):
    """A user's project with the package installed, and a page that loads `main.js`."""
    folder = shutil.copytree(installed, tmp_path / "project")
    (folder / "main.js").write_text(IN_A_FUNCTION)
    (folder / "index.html").write_text('<script type="module" src="./main.js"></script>')
    return folder


class OpenHandler(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Access-Control-Allow-Origin", "*")
        super().end_headers()


@contextmanager
def hosted(folder):
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), lambda *request: OpenHandler(*request, directory=folder)
    ) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def assert_plays(visitor, url):
    page = visitor()
    with page.expect_console_message(lambda line: re.fullmatch(RESULT, line.text)):
        page.goto(url)


def in_node(project, source):
    """What `source` prints. Node must then end by itself."""
    (project / "main.js").write_text(source)
    return subprocess.check_output(["node", "main.js"], cwd=project, text=True, timeout=90).strip()


def test_the_readmes_example_runs_in_node(project):
    assert re.fullmatch(RESULT, in_node(project, EXAMPLE))


def test_node_can_end_a_search(project):
    source = """import { Bot, Game } from "uttt";
        const bot = new Bot("champion@600s");
        bot.choose(new Game()).catch((fault) => console.log(fault.message));
        setTimeout(() => bot.close(), 300);"""
    assert in_node(project, source) == "the search was ended"


def test_the_readmes_example_runs_in_a_page_that_takes_the_package_from_a_second_origin(project, visitor):
    with hosted(project / "node_modules/uttt") as other, hosted(project) as own:
        imports = f'<script type="importmap">{{"imports": {{"uttt": "{other}/index.js"}}}}</script>'
        (project / "index.html").write_text(f'{imports}<script type="module">{EXAMPLE}</script>')
        assert_plays(visitor, own)


@pytest.mark.parametrize("vite", ["vite", "vite6"])
def test_it_plays_after_vites_build(project, visitor, vite):
    subprocess.run(["node", TOOLS / vite / "bin/vite.js", "build"], cwd=project, check=True)
    with hosted(project / "dist") as url:
        assert_plays(visitor, url)


def test_it_plays_under_vites_dev_server(project, visitor):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["node", TOOLS / "vite/bin/vite.js", "--host", "127.0.0.1", "--port", str(port), "--strictPort"]
    with subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any("Local" in line for line in server.stdout)
            assert_plays(visitor, f"http://127.0.0.1:{port}")
        finally:
            server.kill()


@pytest.mark.parametrize("form", ["iife", "esm"])
def test_it_plays_after_esbuild(project, visitor, form):
    options = ["--bundle", "--minify", f"--format={form}", "--target=es2020", "--outfile=bundle.js"]
    subprocess.run([TOOLS / ".bin/esbuild", "main.js", *options], cwd=project, check=True)
    (project / "bundle.js").replace(project / "main.js")
    with hosted(project) as url:
        assert_plays(visitor, url)


@pytest.mark.parametrize("wrap", ["(value) => ref(value).value", "deep"])
def test_it_plays_behind_a_proxy_and_vue_sees_each_move(project, wrap):
    source = f"""import {{ Bot, Game, Model }} from "uttt";
        import {{ computed, ref }} from "{(TOOLS / "vue/index.mjs").as_uri()}";
        const deep = (value) => Object(value) === value ? new Proxy(value, {{ get: (...all) => deep(Reflect.get(...all)) }}) : value;
        const wrap = {wrap};
        const model = wrap(new Model());
        const bot = wrap(new Bot("mine@5", {{ model }}));
        const game = wrap(new Game());
        const rows = model.evaluate([game]).wdl.length;
        while (!game.outcome) game.play(await bot.choose(game.copy()));
        game.undo();
        bot.close();

        const watched = ref(new Game());
        const turn = computed(() => watched.value.turn);
        const before = turn.value;
        watched.value.play("e5");
        console.log(String(rows), String(game.outcome), before, turn.value);"""
    assert in_node(project, source) == "1 null x o"
