//! Gives every input to every parser. None may panic or hang, and what parses must survive being written again.
#![no_main]

use std::sync::LazyLock;
use std::{fs, io};

use tempfile::TempDir;
use uttt_arena::protocol::{codingame, ugi};
use uttt_arena::{Contestant, Journal, Openings, Tournament, parse_suite};
use uttt_bot::classic::Classic;
use uttt_bot::player::{BuiltInBot, Spec};
use uttt_files::text;
use uttt_game::{Game, Move, Position, Record, Rules};
use uttt_network::{Checkpoint, Model};
use uttt_run::settings::{Config, Layer, Settings};
use uttt_run::{RunDir, RunWriter};
use uttt_search::{Budget, Limit, Stop};
use uttt_selfplay::Shard;

const RULES: Rules = Rules::Standard;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    binary_files(bytes);
    logs(bytes);
    protocols(bytes);
    let text = text::decode(bytes);
    notation(&text);
    configuration(&text);
});

fn notation(text: &str) {
    if let Ok(game) = Game::parse(RULES, text) {
        assert_eq!(Game::parse(RULES, &game.notation()), Ok(game));
    }
    if let Ok(position) = Position::parse(RULES, text) {
        assert_eq!(Position::parse(RULES, &position.to_string()), Ok(position));
        let analysis = BuiltInBot::classic(Classic::Rollout, 1).analyze(&position, Limit::Nodes(3));
        assert_eq!(analysis.is_none(), position.is_over());
    }
    for record in Record::parse_all(text, RULES.into()).unwrap_or_default() {
        assert_eq!(Record::parse_all(&record.to_string(), RULES.into()).unwrap()[0].game, record.game);
    }
    if let Ok(limit) = text.parse::<Limit>() {
        assert_eq!(limit.to_string().parse(), Ok(limit));
    }
    let _ = (text.parse::<Spec>(), Openings::parse(text.into(), RULES), parse_suite(text, RULES.into()));
    ugi::parse_info(Move::new(4, 4), text);
}

fn configuration(text: &str) {
    let file = Layer::parse(&Config { origin: String::new(), text: text.into() });
    for layer in [file, Layer::from_assignments(&[text.into()])].into_iter().flatten() {
        if let Ok(settings) = Settings::baseline().with(&[&layer]) {
            let saved = Config { origin: String::new(), text: settings.to_toml() };
            assert_eq!(Settings::saved(&saved), Ok(settings));
        }
    }
}

fn protocols(bytes: &[u8]) {
    let mut player = BuiltInBot::classic(Classic::Randy, 1);
    let setup = ugi::Setup {
        name: String::new(),
        rules: RULES,
        limit: Limit::Nodes(1),
        seed: 1,
        stop: Stop::default(),
    };
    let _ = ugi::serve(&mut player, setup, bytes, io::sink());
    let _ = codingame::serve(&mut player, RULES, &Budget::default(), bytes, io::sink());
}

/// The input is tried as a whole file, and as the payload of one with a sound checksum.
fn binary_files(bytes: &[u8]) {
    let sealed = |magic: &[u8; 8], version: u32| {
        let body = [magic, &version.to_le_bytes()[..], bytes].concat();
        [&body[..], &crc32fast::hash(&body).to_le_bytes()].concat()
    };
    let _ = (Model::from_bytes(bytes), Model::from_bytes(&sealed(b"UTTTMODL", 1)));
    let _ = Checkpoint::from_bytes(&sealed(b"UTTTCKPT", 1));
    for shard in (1..=3).flat_map(|version| Shard::from_bytes(&sealed(b"UTTTGAME", version))) {
        shard.games.iter().for_each(|game| drop(game.value_targets(0.5)));
    }
}

/// A run's metrics, and both files of a gauntlet's directory.
fn logs(bytes: &[u8]) {
    static WRITER: LazyLock<RunWriter> =
        LazyLock::new(|| RunWriter::lock(RunDir::new(FOLDER.path())).unwrap());
    fs::write(WRITER.dir().metrics(), bytes).unwrap();
    WRITER.rewind_metrics(5).unwrap();

    let load = |name: &str| Contestant::load(&name.parse().unwrap(), RULES).unwrap();
    let tournament = Tournament::new(vec![load("greedy"), load("randy")], vec![(0, 1)], 1, RULES, 1, 1);
    let sound = br#"{"version": 1, "rules": "standard", "seed": 1, "openings": "seeded", "players": {}}"#;
    for (manifest, games) in [(bytes, &[][..]), (sound, bytes)] {
        fs::write(FOLDER.path().join("gauntlet.json"), manifest).unwrap();
        fs::write(FOLDER.path().join("games.txt"), games).unwrap();
        let _ = Journal::open(FOLDER.path(), &tournament, &Stop::default());
    }
}
