//! A tournament's directory: each game is recorded as it ends, and the totals are computed from the records.
//!
//! `gauntlet.json` holds what must not change when it is resumed, and `games.txt` the records.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use uttt_game::{Record, Rules, text};
use uttt_player::Fault;
use uttt_store::write_atomically;

use crate::Tournament;
use crate::referee::Finished;
use crate::results::{Played, Slot};

const VERSION: u32 = 1;
const MANIFEST: &str = "gauntlet.json";
const GAMES: &str = "games.txt";
/// The largest file of games: about three million of them.
const MAX_BYTES: u64 = 1 << 30;

/// A fault in a tournament's directory.
#[derive(Debug, thiserror::Error)]
#[error("cannot use {path}: {reason}")]
pub struct JournalError {
    path: PathBuf,
    reason: String,
}

fn fault<T: ToString>(path: &Path) -> impl FnOnce(T) -> JournalError {
    move |reason| JournalError { path: path.to_owned(), reason: reason.to_string() }
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    version: u32,
    rules: Rules,
    seed: u64,
    openings: String,
    /// Each player that has played here, with its model's fingerprint.
    players: BTreeMap<String, Option<u32>>,
}

impl Manifest {
    fn new(tournament: &Tournament) -> Manifest {
        let players = tournament
            .contestants
            .iter()
            .map(|contestant| (contestant.name.clone(), contestant.fingerprint))
            .collect();
        Manifest {
            version: VERSION,
            rules: tournament.rules,
            seed: tournament.seed,
            openings: tournament.openings.identity(),
            players,
        }
    }

    /// Takes in the players of an earlier start, unless its games would not be comparable.
    fn continue_from(&mut self, json: &str) -> Result<(), String> {
        let version =
            serde_json::from_str::<serde_json::Value>(json).ok().and_then(|value| value["version"].as_u64());
        if version > Some(VERSION.into()) {
            return Err("a newer uttt wrote it; upgrade uttt".into());
        }
        let old: Manifest = serde_json::from_str(json).map_err(|fault| {
            format!("it is damaged ({fault}); to keep the games, replace it with the one that this command writes to another --out")
        })?;
        let terms = |manifest: &Manifest| {
            [manifest.rules.to_string(), manifest.seed.to_string(), manifest.openings.clone()]
        };
        for (term, (then, now)) in
            ["rules", "seed", "openings"].into_iter().zip(terms(&old).into_iter().zip(terms(self)))
        {
            if then != now {
                return Err(format!(
                    "its games were played with {term} {then}, not {now}; repeat that command, or choose another --out"
                ));
            }
        }
        for (name, fingerprint) in old.players {
            if *self.players.entry(name.clone()).or_insert(fingerprint) != fingerprint {
                return Err(format!(
                    "the model {name} has changed since its games were played; choose another --out"
                ));
            }
        }
        Ok(())
    }
}

/// A tournament's directory, locked while this value lives.
pub struct Journal {
    path: PathBuf,
    file: File,
    played: HashMap<Slot, Played>,
}

impl Journal {
    /// The files that the caller may write in the directory, beside the journal's own.
    pub const REPORTS: [&str; 3] = ["results.json", "results.csv", "ratings.csv"];

    /// Opens or makes the directory for `tournament`, and reads the games that it already holds.
    pub fn open(dir: &Path, tournament: &Tournament) -> Result<Journal, JournalError> {
        let manifest_path = dir.join(MANIFEST);
        let path = dir.join(GAMES);
        let mut ours = Journal::REPORTS.into_iter().chain([GAMES]).map(|name| dir.join(name));
        if let Some(taken) =
            ours.find(|path| path.metadata().is_ok_and(|file| file.len() > 0) && !manifest_path.exists())
        {
            return Err(fault(&taken)("it does not belong to a uttt gauntlet; choose another --out"));
        }
        fs::create_dir_all(dir).map_err(fault(dir))?;
        let file = File::options().create(true).read(true).append(true).open(&path).map_err(fault(&path))?;
        file.try_lock().map_err(|_| fault(dir)("another gauntlet is writing there"))?;

        let mut manifest = Manifest::new(tournament);
        match text::read(&manifest_path, 1 << 20) {
            Err(missing) if missing.kind() == io::ErrorKind::NotFound => {}
            json => manifest
                .continue_from(&json.map_err(fault(&manifest_path))?)
                .map_err(fault(&manifest_path))?,
        }
        let mut journal = Journal { path, file, played: HashMap::new() };
        journal.read(tournament).map_err(fault(&journal.path))?;
        let json = serde_json::to_string_pretty(&manifest).expect("a manifest is plain data") + "\n";
        write_atomically(&manifest_path, json.as_bytes()).map_err(fault(&manifest_path))?;
        Ok(journal)
    }

    fn read(&mut self, tournament: &Tournament) -> Result<(), Box<dyn std::error::Error>> {
        let mut bytes = Vec::new();
        if self.file.metadata()?.len() > MAX_BYTES {
            return Err("it is larger than the limit of 1 GiB".into());
        }
        self.file.read_to_end(&mut bytes)?;
        // A power cut can leave zeros where the last write should be.
        let written = if bytes.starts_with(b"uttt") {
            bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)
        } else {
            bytes.len()
        };
        let text = text::decode(&bytes[..written]);
        let whole = without_torn_record(&text);
        let index = |name: Option<&String>| {
            tournament.contestants.iter().position(|contestant| Some(&contestant.name) == name)
        };
        const REMEDY: &str = "correct that record, or delete it to have its game played again";
        let records =
            Record::parse_all(whole, tournament.rules).map_err(|fault| format!("{fault}; {REMEDY}"))?;
        for (number, record) in (1..).zip(records) {
            let (opening, repeat, played) = read_tags(&record)
                .ok_or(format!("game {number} lacks a line that a gauntlet writes; {REMEDY}"))?;
            if let (Some(x), Some(o)) = (index(record.tags.get("x")), index(record.tags.get("o"))) {
                self.played.entry(Slot { seats: [x, o], opening, repeat }).or_insert(played);
            }
        }
        // New records are appended, so the file must end cleanly, and be in the encoding that we write.
        let clean = if whole.is_empty() { String::new() } else { format!("{}\n\n", whole.trim_end()) };
        if clean != text || text::appendable(&bytes) != bytes || written < bytes.len() {
            write_atomically(&self.path, clean.as_bytes())?;
            self.file = File::options().append(true).open(&self.path)?;
            self.file.try_lock()?;
        }
        Ok(())
    }

    pub(crate) fn take_played(&mut self) -> HashMap<Slot, Played> {
        std::mem::take(&mut self.played)
    }

    pub(crate) fn append(
        &mut self,
        tournament: &Tournament,
        slot: Slot,
        finished: &Finished,
        opening_moves: usize,
    ) -> Result<(), JournalError> {
        let mut record = Record::new(finished.game.clone());
        record.result = Some(finished.outcome);
        for ((side, contestant), thinking) in ["x", "o"].into_iter().zip(slot.seats).zip(finished.thinking) {
            record.tag(side, &tournament.contestants[contestant].name);
            record.tag(&format!("seconds-{side}"), format!("{:.6}", thinking.as_secs_f64()));
        }
        record.tag("opening", slot.opening + 1);
        record.tag("opening-moves", opening_moves);
        if slot.repeat {
            record.tag("repeat", "yes");
        }
        if let Some(error) = &finished.forfeit {
            record.tag("forfeit", error);
        }
        self.file.write_all(format!("{record}\n").as_bytes()).map_err(fault(&self.path))
    }
}

/// `text` without a last record that a crash cut short. A whole record ends with its result.
fn without_torn_record(text: &str) -> &str {
    let mut whole = 0;
    let mut offset = 0;
    let mut starts = 0;
    for line in text.split_inclusive('\n') {
        offset += line.len();
        let line = line.to_ascii_lowercase().replace(char::is_whitespace, "");
        starts += usize::from(line.starts_with("uttt-record"));
        if matches!(line.as_str(), "result:x" | "result:o" | "result:draw") {
            whole = offset;
            starts = 0;
        }
    }
    // Anything else at the end is left for the parser to name.
    let tail = text[whole..].trim();
    if starts == 1 && tail.starts_with("uttt-record") || "uttt-record".starts_with(tail) {
        &text[..whole]
    } else {
        text
    }
}

/// A recorded game's opening number, whether it is a repeat, and its figures.
fn read_tags(record: &Record) -> Option<(u32, bool, Played)> {
    let tag = |key: &str| record.tags.get(key);
    let seconds = |key: &str| {
        Some(Duration::from_secs_f64(tag(key)?.parse().ok().filter(|seconds| (0.0..1e9).contains(seconds))?))
    };
    let forfeit = tag("forfeit").map(|text| {
        let is_named = |fault: &Fault| text.to_lowercase().starts_with(&fault.to_string());
        [Fault::Timeout, Fault::IllegalMove].into_iter().find(is_named).unwrap_or(Fault::Crash)
    });
    let thinking = [seconds("seconds-x")?, seconds("seconds-o")?];
    let played =
        Played::new(&record.game, record.result?, forfeit, thinking, tag("opening-moves")?.parse().ok()?);
    Some((tag("opening")?.parse::<u32>().ok()?.checked_sub(1)?, tag("repeat").is_some(), played))
}
