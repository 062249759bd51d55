#!/usr/bin/env python3
"""Plays many games at once against a bot of `uttt serve`, on loopback, and prints what it measured.

    scripts/load.py --games 200 --rounds 3

Each player makes random moves with no pause, on a connection of its own. After each round, every game
is read back from the server's file and compared with what its player saw. Memory is read from Linux's /proc.
"""

import argparse
import http.client
import json
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import runs

# Long enough for finished games and idle threads to leave the server's memory.
REST_SECONDS = 15


def call(connection: http.client.HTTPConnection, route: str, body: Any = None, token: str = "") -> Any:
    headers = {"content-type": "application/json"} | ({"authorization": f"Bearer {token}"} if token else {})
    connection.request(
        "POST" if body else "GET", f"/api/{route}", json.dumps(body) if body else None, headers
    )
    response = connection.getresponse()
    answer = json.load(response)
    if response.status >= 300:
        raise RuntimeError(f"{route}: {response.status} {answer}")
    return answer


def legal_moves(position: Any) -> list[str]:
    return [
        f"{'abcdefghi'[index % 9]}{index // 9 + 1}"
        for index, mark in enumerate(position["squares"])
        if mark == "." and index // 27 * 3 + index % 9 // 3 in position["playable"]
    ]


@dataclass
class Played:
    route: str
    moves: list[str] = field(default_factory=list)
    # For each of the player's moves, the seconds until the bot had answered.
    waits: list[float] = field(default_factory=list)


def play(address: str, opponent: str, seed: int, everyone: threading.Barrier) -> Played:
    connection = http.client.HTTPConnection(address, timeout=60)
    rng = random.Random(seed)
    seated = call(connection, "games", {"x": {"kind": "human"}, "o": {"kind": "bot", "opponent": opponent}})
    game = seated["game"]
    token = seated["token"]
    played = Played(f"games/{game['id']}")
    everyone.wait()
    while game["status"] != "over":
        move = rng.choice(legal_moves(game["positions"][-1]))
        start = time.monotonic()
        game = call(connection, f"{played.route}/moves", {"move": move}, token)
        while game["status"] != "over" and game["positions"][-1]["turn"] == "o":
            game = call(connection, f"{played.route}?after={game['version']}", token=token)
        if game["moves"][: len(played.moves) + 1] != [*played.moves, move]:
            raise RuntimeError(f"{played.route}: a move was lost")
        played.moves = game["moves"]
        played.waits.append(time.monotonic() - start)
    connection.close()
    return played


def memory(pid: int, key: str) -> str:
    return f"{runs.status_mib(pid, key):.0f} MiB"


def play_round(args: argparse.Namespace, address: str, pid: int, number: int) -> None:
    everyone = threading.Barrier(args.games, timeout=60)
    start = time.monotonic()
    seeds = range(number * args.games, (number + 1) * args.games)
    with ThreadPoolExecutor(args.games) as pool:
        games = list(pool.map(lambda seed: play(address, args.opponent, seed, everyone), seeds))
    seconds = time.monotonic() - start
    time.sleep(REST_SECONDS)
    rested = memory(pid, "VmRSS")
    connection = http.client.HTTPConnection(address)
    if any(call(connection, game.route)["moves"] != game.moves for game in games):
        raise RuntimeError("a stored game differs from the one that was played")
    waits = statistics.quantiles([1000 * wait for game in games for wait in game.waits], n=100)
    print(
        f"{len(games)} games and {sum(len(game.moves) for game in games)} moves in {seconds:.1f} s, none lost;",
        f"replies took {waits[49]:.0f} ms (median) and {waits[98]:.0f} ms (99th percentile);",
        f"memory peaked at {memory(pid, 'VmHWM')} and is {rested}.",
        flush=True,
    )


def main() -> None:
    parser = runs.parser(__doc__)
    parser.add_argument("--games", type=int, default=200, help="the games played at once")
    parser.add_argument("--rounds", type=int, default=3, help="how often to play them")
    parser.add_argument("--opponent", default="champion@level=11", help="the bot's id")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        command = [args.uttt, "serve", "--port", "0", "--db", f"{folder}/games.sqlite"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                address = server.stdout.readline().strip().removeprefix("http://").rstrip("/")
                print(f"At the start, memory is {memory(server.pid, 'VmRSS')}.")
                for number in range(args.rounds):
                    play_round(args, address, server.pid, number)
            finally:
                server.terminate()


if __name__ == "__main__":
    try:
        main()
    except (OSError, RuntimeError, threading.BrokenBarrierError) as fault:
        sys.exit(f"error: {fault!r}")
