//! A tournament's directory: each game is recorded as it ends, and the totals are computed from the records.
//!
//! `gauntlet.json` is its manifest, and `games.txt` holds the records.

mod entry;
mod manifest;
mod scan;

use std::collections::HashMap;
use std::error::Error;
use std::fs;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use uttt_files::text;
use uttt_files::{Lock, LockError, write_atomically, write_atomically_from};
use uttt_game::{Record, Rules};
use uttt_search::Stop;

use self::entry::REMEDY;
use self::manifest::Manifest;
use crate::Tournament;
use crate::referee::Finished;
use crate::results::{Played, Slot};

const MANIFEST: &str = "gauntlet.json";
const MAX_MANIFEST_BYTES: u64 = 1 << 20;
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

/// A tournament's directory, locked while this value lives.
pub struct Journal {
    path: PathBuf,
    lock: Lock,
    played: HashMap<Slot, Played>,
}

impl Journal {
    /// The file of records in `dir`, if that is a journal's directory.
    pub fn records_in(dir: &Path) -> Option<PathBuf> {
        dir.join(MANIFEST).is_file().then(|| dir.join(GAMES))
    }

    /// The files that the caller may write in the directory, beside the journal's own.
    pub const REPORTS: [&str; 3] = ["results.json", "results.csv", "ratings.csv"];

    /// The rules of the games in `dir`, if it holds a gauntlet.
    pub fn rules(dir: &Path) -> Option<Rules> {
        let json = text::read(&dir.join(MANIFEST), MAX_MANIFEST_BYTES).ok()?;
        serde_json::from_str::<Manifest>(&json).ok().map(|manifest| manifest.rules)
    }

    /// Opens or makes the directory for `tournament`, and reads the games that it already holds.
    pub fn open(dir: &Path, tournament: &Tournament, stop: &Stop) -> Result<Journal, JournalError> {
        let manifest_path = dir.join(MANIFEST);
        let path = dir.join(GAMES);
        let mut ours = Journal::REPORTS.into_iter().chain([GAMES]).map(|name| dir.join(name));
        if let Some(taken) =
            ours.find(|path| path.metadata().is_ok_and(|file| file.len() > 0) && !manifest_path.exists())
        {
            return Err(fault(&taken)("it does not belong to a uttt gauntlet; choose another --out"));
        }
        fs::create_dir_all(dir).map_err(fault(dir))?;
        let lock = Lock::acquire(&path).map_err(|reason| match reason {
            LockError::Held => fault(dir)("another gauntlet is writing there".to_owned()),
            reason => fault(&path)(reason.to_string()),
        })?;

        let mut manifest = Manifest::new(tournament);
        match text::read(&manifest_path, MAX_MANIFEST_BYTES) {
            Err(missing) if missing.kind() == io::ErrorKind::NotFound => {}
            json => manifest
                .continue_from(&json.map_err(fault(&manifest_path))?, tournament, stop)
                .map_err(fault(&manifest_path))?,
        }
        let mut journal = Journal { path, lock, played: HashMap::new() };
        journal.read(tournament).map_err(fault(&journal.path))?;
        let json = serde_json::to_string_pretty(&manifest).expect("a manifest is plain data") + "\n";
        write_atomically(&manifest_path, json.as_bytes()).map_err(fault(&manifest_path))?;
        Ok(journal)
    }

    /// The file of games from its start, as UTF-8. Bad bytes pass, so that nothing in it is lost.
    fn contents(&self) -> io::Result<impl Read + '_> {
        self.lock.file().rewind()?;
        Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).build(self.lock.file()))
    }

    /// Takes in the recorded games, and writes the whole ones back, so that more can follow them.
    fn read(&mut self, tournament: &Tournament) -> Result<(), Box<dyn Error>> {
        if self.lock.file().metadata()?.len() > MAX_BYTES {
            return Err("it is larger than the limit of 1 GiB".into());
        }
        let mut played = HashMap::new();
        let mut number = 0;
        let end = scan::scan(BufReader::new(self.contents()?), |text, lines_before| {
            let records = Record::parse_all(text, tournament.rules.into())
                .map_err(|fault| format!("{}; {REMEDY}", fault.after_lines(lines_before)))?;
            for record in records {
                number += 1;
                let entry = entry::read(record, tournament)
                    .map_err(|fault| format!("game {number}, from line {}, {fault}", lines_before + 1))?;
                if let Some((slot, figures)) = entry {
                    played.entry(slot).or_insert(figures);
                }
            }
            Ok(())
        })?;
        self.played = played;
        let gap: &[u8] = if end.is_closed { b"" } else { b"\n\n" };
        write_atomically_from(&self.path, self.contents()?.take(end.sound_length).chain(gap))?;
        self.lock = Lock::acquire(&self.path)?;
        self.lock.file().seek(SeekFrom::End(0))?;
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
        if !self.lock.is_in_place() {
            return Err(fault(&self.path)("it was deleted, moved or replaced while the gauntlet ran"));
        }
        let record = entry::write(tournament, slot, finished, opening_moves);
        self.lock.file().write_all(format!("{record}\n").as_bytes()).map_err(fault(&self.path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Contestant;

    /// A finished tournament of two games, and the bytes of its records.
    fn recorded(dir: &Path) -> (Tournament, Vec<u8>) {
        let contestant = |name: &str| {
            Contestant::load(&"randy".parse().unwrap(), Rules::Standard).map(|mut contestant| {
                contestant.name = name.into();
                contestant
            })
        };
        let contestants = vec![contestant("modèle").unwrap(), contestant("randy").unwrap()];
        let tournament = Tournament::new(contestants, vec![(0, 1)], 1, Rules::Standard, 1, 1);
        tournament
            .run(
                Some(&mut Journal::open(dir, &tournament, &Stop::default()).unwrap()),
                &Stop::default(),
                &|_| {},
            )
            .unwrap();
        (tournament, fs::read(dir.join(GAMES)).unwrap())
    }

    fn reopen(
        dir: &Path,
        tournament: &Tournament,
        bytes: &[u8],
    ) -> Result<HashMap<Slot, Played>, JournalError> {
        fs::write(dir.join(GAMES), bytes).unwrap();
        Journal::open(dir, tournament, &Stop::default()).map(|mut journal| journal.take_played())
    }

    #[test]
    fn a_file_that_was_saved_again_keeps_its_games_and_its_bytes() {
        let dir = tempfile::tempdir().unwrap();
        let (tournament, bytes) = recorded(dir.path());
        let text = String::from_utf8(bytes.clone()).unwrap();
        let expected = reopen(dir.path(), &tournament, &bytes).unwrap();
        let commented = [b"# caf\xe9\n", &bytes[..]].concat();
        let latin: Vec<u8> = text.chars().map(|symbol| symbol as u8).collect();
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let unchecked: String =
            text.split_inclusive('\n').filter(|line| !line.starts_with("checksum")).collect();
        for saved in [&commented[..], windows.as_bytes(), unchecked.as_bytes()] {
            assert_eq!(reopen(dir.path(), &tournament, saved).unwrap(), expected);
            assert_eq!(fs::read(dir.path().join(GAMES)).unwrap(), saved);
        }
        assert!(reopen(dir.path(), &tournament, &latin).unwrap_err().to_string().contains("checksum"));
        assert_eq!(fs::read(dir.path().join(GAMES)).unwrap(), latin);
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(reopen(dir.path(), &tournament, &utf16).unwrap(), expected);
        assert!(fs::read_to_string(dir.path().join(GAMES)).unwrap().ends_with(&windows[3..]));
    }

    #[test]
    fn a_file_that_is_cut_anywhere_loses_only_its_torn_record_and_is_then_completed() {
        let dir = tempfile::tempdir().unwrap();
        let (tournament, bytes) = recorded(dir.path());
        for length in (0..bytes.len()).step_by(3) {
            fs::write(dir.path().join(GAMES), [&bytes[..length], &[0; 9][..length % 2]].concat()).unwrap();
            let mut journal = Journal::open(dir.path(), &tournament, &Stop::default()).unwrap();
            tournament.run(Some(&mut journal), &Stop::default(), &|_| {}).unwrap();
            drop(journal);
            assert_eq!(
                Record::parse_all(
                    &fs::read_to_string(dir.path().join(GAMES)).unwrap(),
                    Rules::Standard.into()
                )
                .unwrap()
                .len(),
                2
            );
        }
    }

    #[test]
    fn a_flipped_bit_in_a_whole_record_is_named_or_changes_nothing() {
        let dir = tempfile::tempdir().unwrap();
        let (tournament, bytes) = recorded(dir.path());
        let expected = reopen(dir.path(), &tournament, &bytes).unwrap();
        let first_record = bytes.windows(2).position(|pair| pair == b"\n\n").unwrap();
        for bit in 0..8 * first_record {
            let mut flipped = bytes.clone();
            flipped[bit / 8] ^= 1 << (bit % 8);
            assert!(
                reopen(dir.path(), &tournament, &flipped).map_or(true, |played| played == expected),
                "bit {bit}"
            );
        }
    }
}
