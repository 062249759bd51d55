"""Trains an agent against level 1 with masked PPO. It needs `pip install sb3-contrib`."""

import gymnasium
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

import uttt  # noqa: F401  (It registers the environment.)

env = Monitor(gymnasium.make("uttt/Opponent-v0", opponent="champion@level=1"))
agent = MaskablePPO("MlpPolicy", env, batch_size=256, n_epochs=4, learning_rate=1e-3, seed=1)
for _ in range(4):
    (mean, _) = evaluate_policy(agent, env, n_eval_episodes=200)
    print(f"After {agent.num_timesteps} moves, the mean reward is {mean:+.2f}")
    agent.learn(30_000, reset_num_timesteps=False)
agent.save("agent")
