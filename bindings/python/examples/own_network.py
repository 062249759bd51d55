"""Fits a small PyTorch network to a run's games, searches with it, and rates it. It needs `pip install torch`.

uttt train --config blitz --set replay.keep_all=true
uttt export runs/blitz --out games.npz
python own_network.py games.npz
"""

import sys

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

import uttt


class Network(nn.Module):
    """Two layers on each board's own cells, and then two on all nine boards."""

    def __init__(self) -> None:
        super().__init__()
        self.boards = nn.Sequential(nn.Linear(27, 64), nn.ReLU(), nn.Linear(64, 32), nn.ReLU())
        self.whole = nn.Sequential(nn.Linear(9 * 32, 128), nn.ReLU(), nn.Linear(128, 81 + 3))

    def forward(self, squares: Tensor, side: Tensor, legal: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of the policy, and those of a win, a draw and a loss."""
        planes = torch.stack([squares == side[:, None], squares == 3 - side[:, None], legal], dim=2)
        by_board = planes.reshape(-1, 3, 3, 3, 9).transpose(2, 3).reshape(-1, 9, 27).float()
        logits = self.whole(self.boards(by_board).flatten(1))
        return logits[:, :81].masked_fill(~legal, -1e4), logits[:, 81:]


torch.manual_seed(1)
network = Network()
data = {name: torch.from_numpy(array) for name, array in np.load(sys.argv[1]).items()}
optimizer = torch.optim.AdamW(network.parameters(), lr=3e-3)
for _ in range(3000):
    rows = torch.randint(len(data["side"]), (256,))
    policy, wdl = network(data["squares"][rows], data["side"][rows], data["legal"][rows])
    loss = cross_entropy(policy, data["policy"][rows]) + cross_entropy(wdl, data["search_wdl"][rows])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


@torch.no_grad()
def evaluate(*arrays: NDArray[np.generic]) -> list[Tensor]:
    return [logits.softmax(dim=1) for logits in network(*map(torch.from_numpy, arrays))]


bot = uttt.Bot("mine@100", evaluator=evaluate)
[row] = uttt.gauntlet(bot, against="jardinerito", games=40)["pairings"]
print(f"Against jardinerito: {row['wins']} wins, {row['draws']} draws and {row['losses']} losses")
