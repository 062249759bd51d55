"""Reading and writing records."""

import json
import pickle

import pytest

import uttt


def test_records_survive_their_file_and_the_binary_reads_it(binary, tmp_path):
    game = uttt.Game("codingame", "e5 d4")
    resigned = uttt.Record(game, "o", {"X": "Zoë", "round": 3})
    assert (resigned.result, resigned.tags) == ("o", {"x": "Zoë", "round": "3"})
    uttt.write_records(tmp_path / "games.txt", iter([resigned, game]))
    assert uttt.read_records(tmp_path / "games.txt") == [
        pickle.loads(pickle.dumps(resigned)),
        uttt.Record(game),
    ]
    reviews = binary("analyze", "--record", "games.txt", "--game", "all", "--player", "champion@10", "--json")
    assert len(json.loads(reviews)["games"]) == 2
    with pytest.warns(UserWarning, match="states codingame"):
        assert uttt.read_records(tmp_path / "games.txt", "standard")[0].game.rules == "standard"


def test_a_gauntlets_records_are_read_with_their_players(binary, tmp_path):
    binary("gauntlet", "greedy", "--against", "randy", "--games", "4", "--out", "match")
    records = uttt.read_records(tmp_path / "match/games.txt")
    assert sorted(record.tags["x"] for record in records) == ["greedy", "greedy", "randy", "randy"]
    assert all(record.result == record.game.outcome is not None for record in records)


@pytest.mark.parametrize("key", ["moves", "result", "a: b", "two\nlines"])
def test_a_tag_that_would_not_be_read_back_is_refused(key):
    with pytest.raises(ValueError, match="cannot hold the tag"):
        uttt.Record(uttt.Game(), tags={key: "x"})


def test_a_fault_names_the_file_and_loses_nothing(tmp_path):
    path = tmp_path / "games.txt"
    with pytest.raises(FileNotFoundError, match="games.txt"):
        uttt.read_records(path)
    path.write_text("e5 d4\ne5 e5\n")
    with pytest.raises(ValueError, match="games.txt, line 2"):
        uttt.read_records(path)
    with pytest.raises(TypeError):
        uttt.write_records(path, [uttt.Game(), "e5"])
    assert path.read_text() == "e5 d4\ne5 e5\n"
