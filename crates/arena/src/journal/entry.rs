//! One game of a tournament as a record, with the lines that a gauntlet adds.

use std::time::Duration;

use uttt_bot::player::Fault;
use uttt_game::Record;

use crate::Tournament;
use crate::referee::Finished;
use crate::results::{Played, Slot};

/// The key of a record's CRC-32, which is that of the rest of it in clean form. Older records lack it.
const CHECKSUM: &str = "checksum";

pub(super) const REMEDY: &str = "correct that record, or delete it to have its game played again";

fn checksum(record: &Record) -> String {
    format!("{:08x}", crc32fast::hash(record.to_string().as_bytes()))
}

pub(super) fn write(
    tournament: &Tournament,
    slot: Slot,
    finished: &Finished,
    opening_moves: usize,
) -> Record {
    let mut record = Record::new(finished.game.clone());
    record.result = Some(finished.outcome);
    for ((side, contestant), thinking) in ["x", "o"].into_iter().zip(slot.seats).zip(finished.thinking) {
        record.tag(side, &tournament.contestants[contestant].name);
        record.tag(&format!("seconds-{side}"), format!("{:.6}", thinking.as_secs_f64()));
    }
    record.tag("opening", slot.opening + 1);
    record.tag(Record::IMPOSED_MOVES, opening_moves);
    if slot.repeat {
        record.tag("repeat", "yes");
    }
    if let Some(error) = &finished.forfeit {
        record.tag("forfeit", error);
    }
    record.tag(CHECKSUM, checksum(&record));
    record
}

/// A recorded game's place and figures; `None` if it has a player from outside `tournament`. The error continues "game N…".
pub(super) fn read(mut record: Record, tournament: &Tournament) -> Result<Option<(Slot, Played)>, String> {
    let seats = ["x", "o"].map(|side| {
        let written = record.tags.get(side)?;
        tournament.contestants.iter().position(|contestant| contestant.name == *written)
    });
    let is_damaged = match record.tags.remove(CHECKSUM) {
        Some(stated) => !stated.eq_ignore_ascii_case(&checksum(&record)),
        // A damaged line end joins the checksum to the line before it.
        None => record.tags.values().any(|value| value.contains("checksum: ")),
    };
    if is_damaged {
        return Err("is damaged or was edited: its checksum is wrong; delete it to have its game played again, or delete its checksum line to keep it".into());
    }
    let (opening, played) =
        read_tags(&record).ok_or_else(|| format!("lacks a line that a gauntlet writes; {REMEDY}"))?;
    let [Some(x), Some(o)] = seats else { return Ok(None) };
    Ok(Some((Slot { seats: [x, o], opening, repeat: record.tags.contains_key("repeat") }, played)))
}

/// A recorded game's opening number and its figures.
fn read_tags(record: &Record) -> Option<(u32, Played)> {
    let tag = |key: &str| record.tags.get(key);
    let seconds = |key: &str| {
        Some(Duration::from_secs_f64(tag(key)?.parse().ok().filter(|seconds| (0.0..1e9).contains(seconds))?))
    };
    let forfeit = tag("forfeit").map(|text| {
        let is_named = |fault: &Fault| text.to_lowercase().starts_with(&fault.to_string());
        [Fault::Timeout, Fault::IllegalMove].into_iter().find(is_named).unwrap_or(Fault::Crash)
    });
    let thinking = [seconds("seconds-x")?, seconds("seconds-o")?];
    let played = Played::new(
        &record.game,
        record.result?,
        forfeit,
        thinking,
        tag(Record::IMPOSED_MOVES)?.parse().ok()?,
    );
    Some((tag("opening")?.parse::<u32>().ok()?.checked_sub(1)?, played))
}
