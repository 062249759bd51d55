"""Games, bots, models and the solver."""

import multiprocessing
import pickle
import signal
import threading

import numpy as np
import pytest

import uttt


def played(x, o, rules="standard"):
    game = uttt.Game(rules)
    while game.outcome is None:
        game.play({"x": x, "o": o}[game.turn].choose(game))
    return game


def random_game():
    return played(uttt.Bot("randy", seed=1), uttt.Bot("randy", seed=2))


def test_a_game_follows_the_rules_and_a_refused_move_changes_nothing():
    game = uttt.Game(rules="standard", moves="e5 d4")
    assert (game.turn, game.outcome, game.squares[40], game.boards) == ("x", None, "x", [None] * 9)
    assert game.legal_moves() == [column + row for row in "123" for column in "abc"]
    for square, reason in [("e5", "e5 is illegal: that square is taken"), ("z9", "z9")]:
        with pytest.raises(ValueError, match=reason):
            game.play(square)
    copy = game.copy()
    game.play("B2")
    assert (game.moves, copy.moves) == (["e5", "d4", "b2"], ["e5", "d4"])
    assert game.undo() == "b2" and game == copy == uttt.Game(moves=["e5", "d4"])


@pytest.mark.parametrize(
    "player", ["champion@200", "champion@level=2", "champion@50,temperature=1", "greedy"]
)
@pytest.mark.parametrize("rules", ["standard", "codingame"])
def test_a_bot_analyses_as_the_binary_does(binary, player, rules):
    for count in (0, 9, 30):
        moves = " ".join(random_game().moves[:count])
        text = binary(
            "analyze", "--player", player, "--seed", "7", "--rules", rules, "--moves", moves, "--json"
        )
        theirs = uttt.Analysis.from_json(text)
        ours = uttt.Bot(player, seed=7).analyze(uttt.Game(rules, moves))
        assert (ours.best_move, ours.wdl, ours.moves[:5]) == (theirs.best_move, theirs.wdl, theirs.moves[:5])


def test_a_seed_repeats_a_levels_games_and_no_seed_varies_them():
    def moves(seed):
        return played(uttt.Bot("champion@level=3", seed), uttt.Bot("jardinerito", seed=0)).moves

    assert moves(1) == moves(1) != moves(2)
    assert moves(None) != moves(None)


def test_a_model_gives_arrays_row_by_row_for_either_rules():
    games = [uttt.Game(rules, "e5 f4") for rules in ("standard", "codingame")]
    (policy, wdl) = uttt.Model("champion").evaluate(games)
    assert (policy.shape, wdl.shape, policy.dtype) == ((2, 81), (2, 3), np.float32)
    for game, shares, chances in zip(games, policy, wdl, strict=True):
        analysis = uttt.Bot("champion@1").analyze(game)
        assert {uttt.SQUARES[place] for place in shares.nonzero()[0]} == set(game.legal_moves())
        assert uttt.SQUARES[shares.argmax()] == analysis.best_move
        assert tuple(chances) == pytest.approx(analysis.wdl, abs=1e-5)
    assert uttt.Model().evaluate([])[0].shape == (0, 81)


def test_the_solver_finds_the_last_move_of_a_won_game():
    game = played(uttt.Bot("champion@50"), uttt.Bot("randy", seed=1))
    last = game.undo()
    solution = uttt.solve(game)
    assert solution.value == "win" and last in solution.best_moves
    assert uttt.solve(uttt.Game(), seconds=0.01).value is None


def test_bad_input_raises_with_our_messages(data, tmp_path):
    damaged = bytearray((data / "format-1/quick.uttt").read_bytes())
    damaged[999] ^= 1
    (tmp_path / "bad.uttt").write_bytes(damaged)
    for work, message in [
        (lambda: uttt.Model(bytes(damaged)), "damaged"),
        (lambda: uttt.Bot(str(tmp_path / "bad.uttt")), "damaged"),
        (lambda: uttt.Bot("champion@levle=3"), "the closest is `level`"),
        (lambda: uttt.Bot("ugi:engine"), "outside engine"),
        (lambda: uttt.Game("chess"), "codingame"),
        (lambda: uttt.Bot().choose(random_game()), "the game is over"),
        (lambda: uttt.Model().evaluate([uttt.Game(), random_game()]), "game 1 is over"),
        (lambda: uttt.solve(random_game()), "the game is over"),
    ]:
        with pytest.raises(ValueError, match=message):
            work()


def test_everything_pickles_and_plays_in_another_process(data):
    game = uttt.Game("codingame", "b2", position=uttt.Game(moves="e5 d4").position)
    model = uttt.Model(data / "format-1/quick.uttt")
    bots = [uttt.Bot("champion@level=2", seed=1), uttt.Bot("mine@30", model=model)]
    assert pickle.loads(pickle.dumps(game)) == game
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.starmap(uttt.Bot.analyze, [(bot, game) for bot in bots]) == [
            bot.analyze(game) for bot in bots
        ]


def test_a_search_lets_other_threads_run_and_ctrl_c_ends_it():
    # The timer's thread needs the interpreter's lock to send the signal.
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        uttt.Bot("champion@600s").choose(uttt.Game())
