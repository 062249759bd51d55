"""Watching a run: on the dashboard, in a report, and in TensorBoard."""

import json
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
