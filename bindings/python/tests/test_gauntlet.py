"""`uttt.gauntlet`."""

import json
import signal
import threading

import pytest

import uttt


def first_move(game):
    return game.legal_moves()[0]


def test_names_and_bots_get_the_results_that_the_binary_prints(binary):
    printed = binary("gauntlet", "champion@20", "--games=10", "--rules=codingame", "--seed=3", "--json")
    for player in ["champion@20", uttt.Bot("champion@20")]:
        assert uttt.gauntlet(player, games=10, rules="codingame", seed=3) == json.loads(printed)


def test_a_bot_with_the_champions_evaluator_gets_the_champions_results():
    bot = uttt.Bot("champion@20", evaluator=uttt.Model().evaluate)
    expected = uttt.gauntlet("champion@20", "jardinerito", games=6)
    assert uttt.gauntlet(bot, "jardinerito", games=6, threads=2) == expected


def test_functions_play_by_square_or_by_number_and_each_has_a_name_of_its_own():
    against = [first_move, lambda game: first_move(game), lambda game: uttt.SQUARES.index(first_move(game))]
    rows = uttt.gauntlet("jardinerito", against=against, games=10)["pairings"]
    assert [row["opponent"] for row in rows] == ["first_move", "<lambda>", "<lambda> (2)"]
    assert all(row["wins"] >= 8 and row["forfeits"] == 0 for row in rows)
    assert len(uttt.gauntlet([first_move, first_move, "randy"], games=2, round_robin=True)["pairings"]) == 1


def test_an_illegal_move_forfeits_with_a_warning_and_an_exception_ends_the_gauntlet():
    with pytest.warns(UserWarning, match="forfeits a game .* taken"):
        [row] = uttt.gauntlet(lambda game: game.moves[0], "randy", games=4)["pairings"]
    assert row["player_forfeits"]["illegal_moves"] == row["losses"] == 4
    with pytest.raises(KeyError, match="mine"):
        uttt.gauntlet(lambda _: {}["mine"], games=100_000, threads=2)
    with pytest.raises(ValueError, match="must return a square"):
        uttt.gauntlet(lambda _: None)


def test_the_rules_are_those_of_the_models_and_a_clash_is_warned_of(binary, tmp_path):
    binary("export", "champion", "--rules", "codingame", "--out", "arena.uttt")
    bot = uttt.Bot("arena@1", model=uttt.Model(tmp_path / "arena.uttt"))
    assert uttt.gauntlet(bot, "randy", games=2)["rules"] == "codingame"
    with pytest.warns(UserWarning, match="trained for codingame"):
        uttt.gauntlet(bot, "randy", games=2, rules="standard")


def test_bad_arguments_are_refused():
    for arguments, message in [
        ({"games": 3}, "even number"),
        ({"threads": 0}, "threads must be"),
        ({"against": []}, "needs a player and an opponent"),
        ({"against": "jardinera"}, "no player or file"),
        ({"against": ["randy"] * 300}, "the limit is 256"),
    ]:
        with pytest.raises(ValueError, match=message):
            uttt.gauntlet("greedy", **arguments)
    with pytest.raises(TypeError, match="a name, a Bot or a function"):
        uttt.gauntlet(7)


def test_ctrl_c_ends_it():
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        uttt.gauntlet("champion@1000s")


def test_a_bot_is_rated_with_the_model_that_it_loaded(binary, tmp_path):
    binary("export", "champion", "--out", "mine.uttt")
    bot = uttt.Bot(f"{tmp_path / 'mine.uttt'}@20")
    (tmp_path / "mine.uttt").unlink()
    assert uttt.gauntlet(bot, against="randy", games=4)["pairings"][0]["wins"] == 4
