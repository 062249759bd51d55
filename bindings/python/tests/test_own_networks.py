"""A user's network in our search, and our networks on a user's arrays."""

import gc
import pickle
import re
import subprocess
import sys
import threading
import weakref
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import uttt


def arrays_of(games):
    marks = {None: 0, "x": 1, "o": 2}
    return {
        "squares": np.array([[marks[mark] for mark in game.squares] for game in games], np.int8),
        "side": np.array([marks[game.turn] for game in games], np.int8),
        "legal": np.array([np.isin(uttt.SQUARES, game.legal_moves()) for game in games]),
    }


def uniform(squares, side, legal):
    return np.ones(legal.shape), [[1, 1, 1]]


def assert_same_analyses(ours, theirs, rules="standard"):
    game = uttt.Game(rules)
    while game.outcome is None:
        analysis = ours.analyze(game)
        assert analysis == theirs.analyze(game)
        game.play(analysis.best_move)


@pytest.mark.parametrize("rules", ["standard", "codingame"])
def test_the_champions_evaluate_makes_the_champions_moves(rules):
    evaluator = partial(uttt.Model("champion").evaluate, rules=rules)
    assert_same_analyses(uttt.Bot("mine@100", evaluator=evaluator), uttt.Bot("champion@100"), rules)


def test_hints_reach_the_search_unless_the_pair_is_unpacked(data):
    model = uttt.Model(next(data.glob("format-6/**/*.uttt")))
    assert model.evaluate([uttt.Game()]).hopes.shape == (1, 81)
    assert_same_analyses(uttt.Bot("a@50", evaluator=model.evaluate), uttt.Bot("b@50", model=model))
    plain = uttt.Bot("a@50", evaluator=lambda *arrays: tuple(model.evaluate(*arrays)))
    assert_same_analyses(plain, uttt.Bot("b@50,doubt_weight=0,optimism=0", model=model))


def test_an_evaluator_gets_the_exported_arrays_on_the_calling_thread():
    game = uttt.Game(moves="e5 d4")
    calls = []

    def evaluator(*arrays):
        calls.append((threading.current_thread(), arrays))
        return uniform(*arrays)

    analysis = uttt.Bot("mine@30,threads=2", evaluator=evaluator).analyze(game)
    assert sum(move.prior for move in analysis.moves) == pytest.approx(1, abs=0.01)
    assert {thread for thread, _ in calls} == {threading.current_thread()}
    for given, expected in zip(calls[0][1], arrays_of([game]).values(), strict=True):
        np.testing.assert_array_equal(given, expected, strict=True)


def test_an_evaluators_exception_comes_back_as_itself_and_leaves_no_trace():
    champion = uttt.Model("champion")
    faults = [ZeroDivisionError("mine")] + [None] * 20
    fault = faults[0]

    def evaluator(*arrays):
        if faults and faults.pop():
            raise fault
        return champion.evaluate(*arrays)

    bot = uttt.Bot("mine@100", evaluator=evaluator)
    with pytest.raises(ZeroDivisionError) as raised:
        bot.choose(uttt.Game())
    assert raised.value is fault
    assert bot.analyze(uttt.Game()) == uttt.Bot("champion@100").analyze(uttt.Game())


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (None, "must return two arrays"),
        ((np.ones(9), np.ones(3)), "policy must have 1×81 numbers, and has 9"),
        ((np.ones(81), np.ones(1)), "wdl must have 1×3"),
        ((-np.ones(81), np.ones(3)), "not logits"),
        ((np.zeros(81), np.ones(3)), "all zero"),
        ((np.ones(81), [np.nan, 0, 1]), "wdl must be probabilities"),
        (uttt.Evaluation(np.ones(81), np.ones(3), [2], np.ones(81)), "doubt must be from 0 to 1"),
    ],
)
def test_an_answer_that_is_no_prediction_is_refused(answer, message):
    with pytest.raises(ValueError, match=message):
        uttt.Bot("mine@10", evaluator=lambda *_: answer).choose(uttt.Game())


def test_a_bot_takes_one_network_and_pickles_with_its_evaluator():
    with pytest.raises(ValueError, match="not both"):
        uttt.Bot(model=uttt.Model(), evaluator=uniform)
    with pytest.raises(TypeError, match="must be a function"):
        uttt.Bot(evaluator="champion")
    bot = uttt.Bot("mine@20", evaluator=uniform)
    assert pickle.loads(pickle.dumps(bot)).analyze(uttt.Game()) == bot.analyze(uttt.Game())


def test_an_object_that_holds_the_bot_of_its_own_method_is_collected():
    class Agent:
        def evaluate(self, *arrays):
            return uniform(*arrays)

    agent = Agent()
    agent.bot = uttt.Bot("mine@5", evaluator=agent.evaluate)
    agent.bot.choose(uttt.Game())
    reference = weakref.ref(agent)
    del agent
    gc.collect()
    assert reference() is None


def test_a_model_judges_arrays_as_it_judges_their_games():
    games = [uttt.Game(moves=moves) for moves in ["", "e5", "e5 d4"]]
    model = uttt.Model("champion")
    arrays = arrays_of(games)
    for ours, expected in zip(model.evaluate(**arrays), model.evaluate(games=games), strict=True):
        np.testing.assert_array_equal(ours, expected)
    assert len(pickle.loads(pickle.dumps(model.evaluate(**arrays)))[0]) == 3
    with pytest.raises(ValueError, match="row 0: impossible position"):
        model.evaluate(**arrays | {"side": 3 - arrays["side"]})
    with pytest.raises(ValueError, match="`legal` must have 3×81"):
        model.evaluate(**arrays | {"legal": arrays["legal"][:2]})
    with pytest.raises(TypeError, match="give games alone"):
        model.evaluate(squares=arrays["squares"])


def test_the_named_weights_are_those_of_the_file(data):
    path = next(data.glob("format-6/**/*.uttt"))
    weights = uttt.Model(path).weights()
    assert {"rounds.0.own.0", "heads.move_source.variation.1"} <= weights.keys()
    assert weights["heads.value_logits"].shape == (4, 32)
    assert b"".join(matrix.astype("<f4").tobytes() for matrix in weights.values()) in path.read_bytes()
    standard, codingame = (uttt.Model().weights(rules)["lines.role"] for rules in [None, "codingame"])
    assert not np.array_equal(standard, codingame)


def test_the_examples_bot_beats_jardinerito(binary, tmp_path):
    pytest.importorskip("torch")
    binary("train", "--config", "blitz", "--set", "replay.keep_all=true")
    binary("export", "runs/blitz", "--out", "games.npz")
    example = Path(__file__).parents[1] / "examples/own_network.py"
    printed = subprocess.check_output([sys.executable, example, tmp_path / "games.npz"], text=True)
    wins, _, losses = map(int, re.findall(r"\d+", printed))
    assert wins > 2 * losses
