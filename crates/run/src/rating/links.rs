//! `links.json`: the games that `report --play` has played for a run. Models are named by their checksums.

use std::io::ErrorKind;

use crate::{Match, RunDir};
use serde::{Deserialize, Serialize};
use uttt_files::text;
use uttt_files::write_atomically;

use crate::rating::RatingError;
use crate::rating::pool::Participant;

const VERSION: u32 = 1;
/// About 400,000 matches.
const MAX_BYTES: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    matches: Vec<Match<Participant>>,
}

pub(crate) fn read(dir: &RunDir) -> Result<Vec<Match<Participant>>, RatingError> {
    let fault = |reason: String| RatingError::Links(dir.links(), reason);
    let json = match text::read(&dir.links(), MAX_BYTES) {
        Err(missing) if missing.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        json => json.map_err(|reason| fault(reason.to_string()))?,
    };
    let damaged = |reason: serde_json::Error| {
        fault(format!("it is damaged ({reason}); delete it, and `uttt report --play` plays its games again"))
    };
    let value: serde_json::Value = serde_json::from_str(&json).map_err(damaged)?;
    if value["version"].as_u64() > Some(VERSION.into()) {
        return Err(fault("a newer uttt wrote it; upgrade uttt".into()));
    }
    Ok(Stored::deserialize(value).map_err(damaged)?.matches)
}

pub(crate) fn write(dir: &RunDir, matches: &[Match<Participant>]) -> Result<(), RatingError> {
    let json = serde_json::to_string(&Stored { version: VERSION, matches: matches.to_vec() })
        .expect("matches are plain data");
    write_atomically(&dir.links(), (json + "\n").as_bytes())
        .map_err(|reason| RatingError::Links(dir.links(), reason.to_string()))
}
