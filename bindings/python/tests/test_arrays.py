"""`uttt export --format npz`, as numpy reads it."""

import numpy as np
import pytest

import uttt

MARKS = {None: 0, "x": 1, "o": 2}


def test_the_arrays_agree_with_the_games_when_replayed(binary, tmp_path):
    settings = ["generations=6", "selfplay.games=5", "selfplay.random_moves=0", "replay.keep_all=true"]
    binary("train", "--config", "smoke", "--run", "run", *(f"--set={each}" for each in settings))
    binary("export", "run", "--format", "npz", "--out", "games.npz")
    arrays = dict(np.load(tmp_path / "games.npz"))
    assert np.unique(arrays["game"]).tolist() == list(range(30))
    assert (arrays["policy"] * arrays["legal"]).sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert not arrays["policy"][~arrays["legal"]].any()
    for number in range(30):
        rows = np.flatnonzero(arrays["game"] == number)
        game = uttt.Game()
        for row in rows:
            assert arrays["squares"][row].tolist() == [MARKS[mark] for mark in game.squares]
            assert arrays["side"][row] == MARKS[game.turn]
            assert {uttt.SQUARES[place] for place in arrays["legal"][row].nonzero()[0]} == set(
                game.legal_moves()
            )
            game.play(uttt.SQUARES[arrays["move"][row]])
        for_x = {"x": [1, 0, 0], "draw": [0, 1, 0], "o": [0, 0, 1]}[game.outcome]
        assert (arrays["wdl"][rows[::2]] == for_x).all() and (arrays["wdl"][rows[1::2]] == for_x[::-1]).all()
