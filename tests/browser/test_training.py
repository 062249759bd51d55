"""Watching a run: on the dashboard, in a report, and in TensorBoard."""

import json
import shutil
import signal
import time

import pytest
from playwright.sync_api import expect
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.backend.event_processing.plugin_event_accumulator import (
    EventAccumulator as PluginAccumulator,
)


def metrics(run):
    path = run / "metrics.jsonl"
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def chart(page, title):
    return page.locator("figure").filter(has=page.get_by_role("heading", name=title, exact=True))


def run_row(page, name):
    return page.get_by_role("region", name="Runs").get_by_role("row", name=name)


def smoke_until(folder, name, generations):
    """Starts a smoke run, and freezes it once it has logged so many generations."""
    trainer = folder.start("train", "--config", "smoke", "--run", name)
    while len(metrics(folder.path / name)) < generations:
        assert trainer.poll() is None
        time.sleep(0.005)
    trainer.send_signal(signal.SIGSTOP)
    return trainer


def test_the_dashboard_follows_a_live_run_beside_a_finished_one(folder, visitor):
    folder.run("train", "--config", "smoke", "--set", "generations=3", "--run", "done")
    trainer = smoke_until(folder, "live", 2)
    page = visitor()
    page.goto(folder.serve("done", "live").url + "/dashboard")
    generation = run_row(page, "live").locator(".generation")
    loss = chart(page, "Policy loss")
    early = len(metrics(folder.path / "live"))
    assert early < 12
    expect(generation).to_have_text(str(early))

    trainer.send_signal(signal.SIGCONT)
    expect(generation).to_have_text("12")
    expect(loss).to_contain_text(f"live, latest: {metrics(folder.path / 'live')[-1]['policy_loss']:.3f}")
    expect(loss.locator("circle")).to_have_count(3 + 12)
    expect(page.locator(".heat")).to_have_count(2)
    page.get_by_role("checkbox", name="done").uncheck()
    expect(loss.locator("circle")).to_have_count(12)

    requests = []
    folder.run("report", "live", "--out", "report.html")
    page.goto("about:blank")
    page.on("request", lambda request: requests.append(request.url))
    page.goto((folder.path / "report.html").as_uri())
    expect(loss.locator("circle")).to_have_count(12)
    assert requests == [page.url]


def test_two_runs_show_the_setting_that_differs_and_which_is_stronger(folder, visitor):
    folder.run("train", "--config", "smoke", "--run", "good")
    folder.run("train", "--config", "smoke", "--set", "learner.learning_rate=1e-7", "--run", "slow")
    folder.run("report", "good", "slow", "--out", "report.html")
    page = visitor()
    for url in (folder.serve("good", "slow").url + "/dashboard", (folder.path / "report.html").as_uri()):
        page.goto(url)
        differing = page.get_by_role("region", name="Settings that differ").locator("tbody tr")
        expect(differing).to_have_count(1)
        expect(differing).to_contain_text("learner.learning_rate")
        expect(page.locator(".findings")).to_contain_text("good is stronger than slow")
        expect(page.locator(".findings .warning")).to_contain_text("slow: the run is not learning")

        for axis, newest in (("Games", "Games 1800"), ("Generation", "Generation 12")):
            page.get_by_role("radio", name=axis).check()
            readout = chart(page, "Policy loss").locator(".readout", has_text=newest)
            expect(readout.locator("text")).to_be_hidden()
            readout.locator("rect").hover()
            expect(readout.locator("text")).to_be_visible()
            expect(readout).to_contain_text(f"good: {metrics(folder.path / 'good')[-1]['policy_loss']:.3f}")


def test_what_the_reader_has_chosen_stays_through_an_update_and_a_reload(folder, visitor, size):
    folder.run("train", "--config", "smoke", "--set", "generations=2", "--run", "done")
    grow = ["train", "--config", "smoke", "--run", "live", "--set"]
    folder.run(*grow, "generations=3")
    page = visitor(**size)
    page.goto(folder.serve("done", "live").url + "/dashboard")

    def update(generations):
        folder.run(*grow, f"generations={generations}")
        expect(run_row(page, "live").locator(".generation")).to_have_text(str(generations))

    page.get_by_role("radio", name="Games").check()
    page.get_by_role("checkbox", name="done").uncheck()
    expect(run_row(page, "done")).to_have_count(0)
    page.locator("summary").press("Enter")
    run_row(page, "live").locator("bdi").select_text()
    update(4)
    expect(page.locator("summary")).to_be_focused()
    assert page.evaluate("String(getSelection())") == "live"

    touched = chart(page, "Policy loss").locator(".readout", has_text="Games 300")
    touched.locator("rect").click()
    page.mouse.move(0, 0)
    for change in (lambda: update(5), page.reload):
        change()
        expect(touched.locator("text")).to_be_visible()
        expect(page.get_by_role("radio", name="Games")).to_be_checked()
        expect(page.get_by_role("checkbox", name="done")).not_to_be_checked()
        expect(page.get_by_role("region", name="Other settings")).to_be_visible()


def test_a_sweeps_runs_are_told_apart_and_followed_as_they_come_and_go(folder, visitor, size):
    tiny = ["--config", "smoke", "--set", "generations=1", "--set", "selfplay.games=30", "--games", "2"]
    sweep = ["sweep", *tiny, "--vary", "evaluation.simulations=10,20,30", "--out", "sweep", "--seeds"]
    folder.run(*sweep, "1")
    server = folder.serve("sweep")
    page = visitor(**size)
    page.goto(server.url + "/dashboard")
    names = [f"simulations-{count}-seed1" for count in (10, 20, 30)]
    expect(page.locator("#runs label")).to_have_text(names)
    for one, other in [(0, 1), (0, 2), (1, 2)]:
        expect(page.locator(".findings")).to_contain_text(
            f"{names[one]} and {names[other]} cannot be compared"
        )
    rated = [
        [bool(text) for text in run_row(page, name).locator("td").all_inner_texts()[-3:]] for name in names
    ]
    assert rated == [[row == column for column in range(3)] for row in range(3)]
    assert f"sweep/{names[0]}" in [offer["id"] for offer in server.call("opponents")["opponents"]]

    folder.run(*sweep, "3")
    expect(page.locator("#runs label")).to_have_count(9)
    styles = (
        "(all) => all.map((line) => getComputedStyle(line).stroke + getComputedStyle(line).strokeDasharray)"
    )
    assert len(set(page.locator("#runs polyline").evaluate_all(styles))) == 9
    lines = chart(page, "Policy loss").locator(".readout tspan")
    expect(lines).to_have_count(1 + 9)
    readings = lines.all_text_contents()[1:]
    assert len({reading.split(":")[0] for reading in readings}) == 9

    shutil.rmtree(next((folder.path / "sweep").glob(names[1] + "*")))
    expect(page.locator("#charts")).to_contain_text(f"The run {names[1]} has been deleted.")
    expect(run_row(page, names[1])).to_have_count(0)


def test_a_run_whose_trainer_died_is_shown_as_stopped(folder, visitor):
    trainer = smoke_until(folder, "mine", 1)
    page = visitor()
    page.goto(folder.serve("mine").url + "/dashboard")
    expect(run_row(page, "mine")).to_contain_text("training")
    trainer.kill()
    expect(run_row(page, "mine")).to_contain_text("stopped")


def test_tensorboard_reads_a_run_and_follows_it_through_a_kill_and_a_resume(folder):
    trainer = smoke_until(folder, "run", 4)
    run = folder.path / "run"
    trainer.kill()
    trainer.wait()
    following = EventAccumulator(str(run)).Reload()
    assert [event.step for event in following.Scalars("learner/policy_loss")][:3] == [1, 2, 3]
    with next(run.glob("*tfevents*")).open("ab") as events:
        events.write(b"a torn record")

    folder.run("train", "--run", "run")
    reader = EventAccumulator(str(run)).Reload()
    rows = metrics(run)
    losses = reader.Scalars("learner/policy_loss")
    assert [event.step for event in losses] == list(range(1, 13))
    assert [event.value for event in losses] == pytest.approx([row["policy_loss"] for row in rows])
    assert [event.wall_time for event in losses] == [row["time"] for row in rows]
    assert [event.step for event in reader.Scalars("score/greedy")] == [1, 2, 4, 8, 12]
    assert following.Reload().Scalars("learner/policy_loss") == losses


def test_tensorboard_goes_on_reading_when_a_resume_takes_generations_back(folder):
    run = folder.path / "run"
    folder.run("train", "--config", "smoke", "--set", "generations=4", "--run", "run")
    following = [reader(str(run)).Reload() for reader in (EventAccumulator, PluginAccumulator)]
    for generation in (3, 4):
        (run / f"checkpoints/gen-{generation:06}.ckpt").unlink()
    folder.run("train", "--run", "run", "--set", "generations=6", "--set", "learner.reuse=1")

    times = [row["time"] for row in metrics(run)]
    assert [event.wall_time for event in following[0].Reload().Scalars("learner/policy_loss")] == times
    assert [event.wall_time for event in following[1].Reload().Tensors("learner/policy_loss")] == times
