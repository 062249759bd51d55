"""The environments, by their libraries' own checks and by whole games."""

import copy
import pickle

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test

import uttt


def test_two_agents_pass_pettingzoos_checks_and_the_winner_is_paid():
    api_test(uttt.env(), num_cycles=200)
    seed_test(uttt.env)
    env = uttt.env(render_mode="ansi")
    env.reset()
    bots = {"player_0": uttt.Bot("randy", seed=1), "player_1": uttt.Bot("champion@50")}
    rewards = {}
    for agent in env.agent_iter():
        (_, rewards[agent], is_over, _, _) = env.last()
        env.step(None if is_over else uttt.SQUARES.index(bots[agent].choose(env.game)))
    assert rewards == {"player_0": -1, "player_1": 1}
    assert env.render().count("x") == env.render().count("o") == len(env.game.moves) / 2


def test_each_agent_sees_its_own_marks_first():
    env = uttt.env()
    env.step(uttt.SQUARES.index("f4"))
    (x, o) = (env.observe(agent) for agent in env.agents)
    assert x["observation"][3, 5].tolist() == [1, 0, 0, 0, 0, 0]
    assert o["observation"][3, 5].tolist() == [0, 1, 0, 0, 0, 0]
    assert x["action_mask"].sum() == 0 and o["action_mask"].reshape(9, 9)[:3, 6:].all()
    with pytest.raises(ValueError, match="illegal"):
        env.step(0)


@pytest.mark.parametrize("opponent", ["champion@level=3", "jardinerito"])
def test_one_agent_passes_gymnasiums_checks(opponent):
    check_env(gymnasium.make("uttt/Opponent-v0", opponent=opponent).unwrapped)


@pytest.mark.parametrize("side", ["x", "o"])
def test_a_strong_agent_is_paid_and_an_illegal_action_loses(side):
    env = gymnasium.make("uttt/Opponent-v0", opponent="randy", side=side)
    env.reset(seed=1)
    agent = uttt.Bot("champion@50")
    is_over = False
    while not is_over:
        (_, reward, is_over, _, _) = env.step(uttt.SQUARES.index(agent.choose(env.unwrapped.game)))
    assert (reward, env.unwrapped.game.outcome) == (1, side)

    action = env.reset()[1]["action_mask"].argmax()
    env.step(action)
    (_, reward, is_over, _, info) = env.step(action)
    assert (reward, is_over) == (-1, True) and "taken" in info["illegal"]


@pytest.mark.parametrize("opponent", ["champion@level=3", "champion@50", "greedy"])
def test_a_copy_in_the_middle_of_a_game_goes_on_alike(opponent):
    def play(env, turns):
        for _ in range(turns):
            if env.game.outcome is None:
                env.step(env.action_masks().argmax())
        return env.game.moves

    env = uttt.OpponentEnv(opponent)
    env.reset(seed=1)
    play(env, 5)
    copies = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    assert [play(each, 40) for each in copies] == [play(env, 40)] * 2


def test_truncated_agents_retire():
    env = uttt.env()
    env.step(40)
    env.truncations = dict.fromkeys(env.agents, True)
    for _ in env.agent_iter():
        env.step(None)
    assert env.agents == []


def test_a_human_is_shown_the_board_and_bad_arguments_are_bad_values(capsys):
    uttt.env(render_mode="human").step(40)
    uttt.OpponentEnv(render_mode="human").reset()
    assert capsys.readouterr().out.count("------+-------+------") == 4
    for work in (lambda: uttt.env(render_mode="rgb_array"), lambda: uttt.OpponentEnv().reset(seed=-1)):
        with pytest.raises(ValueError):
            work()
