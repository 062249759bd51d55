"""`uttt train --data` on arrays that have been through numpy."""

import subprocess

import numpy as np
import pytest

BRIEF = ["--config", "smoke", "--set", "generations=2", "--set", "evaluation.opponents=[]"]


@pytest.fixture
def arrays(binary, tmp_path):
    binary("train", *BRIEF, "--set", "selfplay.games=20", "--run", "source")
    binary("export", "source", "--out", "games.npz")
    return dict(np.load(tmp_path / "games.npz"))


@pytest.fixture
def train(binary, tmp_path):
    """Trains on some arrays alone, and returns the bytes of the model."""

    def on(name, arrays):
        np.savez(tmp_path / f"{name}.npz", **arrays)
        binary("train", *BRIEF, "--set", "selfplay.games=0", "--data", f"{name}.npz", "--run", name)
        binary("export", f"{name}/checkpoints/gen-000002.ckpt", "--out", f"{name}.uttt")
        return (tmp_path / f"{name}.uttt").read_bytes()

    return on


def test_other_types_shapes_and_game_numbers_change_nothing(arrays, train):
    expected = train("same", arrays)
    assert train("floats", {name: array.astype(">f8") for name, array in arrays.items()}) == expected
    grids = {name: arrays[name].reshape(-1, 9, 9) for name in ["squares", "legal", "policy"]}
    assert train("grids", arrays | grids | {"game": arrays["game"] % 1, "extra": np.ones(3)}) == expected
    assert train("fewer", {name: array[arrays["game"] > 4] for name, array in arrays.items()}) != expected


def changed(array, row, value):
    array = array.copy()
    array[row] = value
    return array


def test_arrays_that_would_teach_nonsense_are_refused_with_their_row(arrays, train):
    order = np.random.default_rng(1).permutation(len(arrays["game"]))
    cases = [
        ({"policy": changed(arrays["policy"], 7, 0)}, "row 7: `policy` must add up to 1"),
        ({"policy": changed(arrays["policy"], 7, np.nan)}, "row 7: `policy`"),
        ({"squares": changed(arrays["squares"], 7, -1)}, "row 7: `squares` must hold"),
        ({"side": 3 - arrays["side"]}, "row 0: "),
        ({"wdl": arrays["wdl"][:, ::-1]}, "`wdl` is not how this game ends"),
        ({"wdl": arrays["search_wdl"]}, "row 0: `wdl` must be the game's result"),
        ({"move": arrays["move"][:-1]}, "`move` has another number of rows"),
        ({"policy": np.asfortranarray(arrays["policy"])}, "Fortran"),
        ({name: array[order] for name, array in arrays.items()}, "keep each game's rows whole and in order"),
    ]
    for change, message in cases:
        with pytest.raises(subprocess.CalledProcessError) as refusal:
            train("bad", arrays | change)
        assert message in refusal.value.stderr
