//! A gauntlet's results as CSV. An unbounded figure is an empty cell.

use anyhow::Result;
use uttt_arena::Results;

/// A name that a spreadsheet cannot take for a formula.
fn inert(name: &str) -> String {
    if name.starts_with(['=', '+', '-', '@']) { format!("'{name}") } else { name.to_owned() }
}

fn finish(writer: csv::Writer<Vec<u8>>) -> Result<String> {
    Ok(String::from_utf8(writer.into_inner()?)?)
}

pub(super) fn pairings(results: &Results) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record([
        "player",
        "opponent",
        "wins",
        "draws",
        "losses",
        "score",
        "elo",
        "elo_low",
        "elo_high",
        "distinct_games",
        "forfeits",
    ])?;
    for row in &results.pairings {
        let names = [inert(&row.player), inert(&row.opponent)];
        let tally = row.tally;
        let elo = row.elo;
        let figures = [row.score, elo.elo, elo.elo_low, elo.elo_high];
        writer.serialize((
            names,
            [tally.wins, tally.draws, tally.losses],
            figures,
            row.distinct_games,
            row.forfeits,
        ))?;
    }
    finish(writer)
}

pub(super) fn ratings(results: &Results) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(["player", "elo", "elo_low", "elo_high", "wins", "draws", "losses", "anchor"])?;
    for row in &results.ratings {
        let tally = row.tally;
        let elo = row.elo;
        let figures = [elo.elo, elo.elo_low, elo.elo_high];
        writer.serialize((
            inert(&row.player),
            figures,
            [tally.wins, tally.draws, tally.losses],
            inert(&results.anchor),
        ))?;
    }
    finish(writer)
}
