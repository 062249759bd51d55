"""Games, bots, models and the solver."""

import multiprocessing
import pickle
import signal
import threading
import time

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


def test_a_game_takes_an_actions_number():
    game = uttt.Game()
    game.play(40)
    game.play(np.int8(30))
    for action in (-1, 81):
        with pytest.raises(ValueError, match="from 0 to 80"):
            game.play(action)
    assert game.moves == ["e5", "d4"]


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


def test_a_given_model_plays_under_any_name(data):
    model = uttt.Model("champion")
    expected = uttt.Bot("champion@20").analyze(uttt.Game())
    for name in ("mine", "jardinero", data / "format-1/run"):
        assert uttt.Bot(f"{name}@20,caution=2.2", model=model).analyze(uttt.Game()) == expected


def test_a_model_under_other_rules_is_warned_of(data):
    model = uttt.Model(data / "format-1/quick.uttt")
    with pytest.warns(UserWarning, match="trained for codingame"):
        assert uttt.Bot("mine@2", model=model).analyze(uttt.Game()).warning
    with pytest.warns(UserWarning, match="trained for codingame"):
        model.evaluate([uttt.Game()])
    assert uttt.Game(moves=(data / "inputs/game-arena.txt").read_text()).outcome == "x"


def test_a_seed_out_of_range_is_a_bad_value():
    for work in (lambda: uttt.Bot(seed=-1), lambda: uttt.Bot(seed=2**64), lambda: uttt.Bot().reset(-1)):
        with pytest.raises(ValueError, match="seed"):
            work()


def in_a_fork(work):
    if "fork" not in multiprocessing.get_all_start_methods():
        pytest.skip("this system cannot fork")
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    context.Process(target=lambda: results.put(work()), daemon=True).start()
    return results.get(timeout=60)


def test_forked_workers_play_different_games_unless_their_bot_has_a_seed():
    for seed, count in [(None, 3), (1, 1)]:
        bot = uttt.Bot("randy", seed=seed)
        assert len({in_a_fork(lambda bot=bot: tuple(played(bot, bot).moves)) for _ in range(3)}) == count


def test_a_bot_that_another_thread_holds_plays_in_a_fork_and_ctrl_c_ends_the_wait_for_it():
    bot = uttt.Bot("champion@3s")
    won = played(uttt.Bot("champion@50"), uttt.Bot("randy", seed=1))
    won.undo()
    holder = threading.Thread(target=bot.choose, args=[uttt.Game()])
    before = time.process_time()
    holder.start()
    while time.process_time() < before + 0.2:
        time.sleep(0.01)
    assert in_a_fork(lambda: bot.choose(won)) in won.legal_moves()
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        bot.choose(won)
    assert holder.is_alive()
    holder.join()
