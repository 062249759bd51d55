//! A gauntlet's results for people.

use uttt_arena::stats::{Elo, Hypothesis};
use uttt_arena::{Forfeits, Pairing, Results, Tally};

use crate::table::{self, percent, table};

/// With more pairings than this, the tables speak for themselves.
const MOST_DESCRIBED: usize = 6;

pub(super) fn text(results: &Results) -> String {
    let mut sections = vec![pairings(results)];
    if results.ratings.len() > 2 {
        sections.push(ratings(results));
    }
    let described = results.pairings.iter().filter(|_| results.pairings.len() <= MOST_DESCRIBED);
    let remarks: Vec<String> =
        described.map(verdict).chain(results.pairings.iter().flat_map(remarks)).collect();
    sections.extend((!remarks.is_empty()).then(|| remarks.join("\n")));
    sections.join("\n\n")
}

fn elo(elo: Elo) -> String {
    table::elo(elo.elo, elo.elo_low, elo.elo_high)
}

fn record(tally: Tally) -> String {
    format!("{}-{}-{}", tally.wins, tally.draws, tally.losses)
}

fn pairings(results: &Results) -> String {
    let row = |row: &Pairing| {
        let [own, other] = row.time_per_move.map(|time| time.as_secs_f64() * 1000.0);
        let figures = [
            record(row.tally),
            percent(row.score),
            elo(row.elo),
            record(row.as_x),
            record(row.as_o),
            format!("{own:.1} / {other:.1}"),
        ];
        [row.player.clone(), row.opponent.clone()].into_iter().chain(figures).collect()
    };
    let header = ["Player", "Opponent", "W-D-L", "Score", "Elo lead (95%)", "As X", "As O", "ms a move"];
    table(&header, 2, results.pairings.iter().map(row))
}

/// The one scale, and beside it the cross table: each row's score against the player of each number.
fn ratings(results: &Results) -> String {
    let score = |player: &str, opponent: &str| {
        let from_side = |row: &Pairing| match (row.player.as_str(), row.opponent.as_str()) {
            names if names == (player, opponent) => row.score,
            names if names == (opponent, player) => row.score.map(|score| 1.0 - score),
            _ => None,
        };
        results
            .pairings
            .iter()
            .find_map(from_side)
            .filter(|_| player != opponent)
            .map_or("·".into(), |score| format!("{:.0}%", 100.0 * score))
    };
    let rows = (1..).zip(&results.ratings).map(|(rank, standing): (usize, _)| {
        let rating = if standing.player == results.anchor { "0 (anchor)".into() } else { elo(standing.elo) };
        let own = [rank.to_string(), standing.player.clone(), rating, standing.tally.games().to_string()];
        own.into_iter()
            .chain(results.ratings.iter().map(|other| score(&standing.player, &other.player)))
            .collect()
    });
    let numbers: Vec<String> = (1..=results.ratings.len()).map(|rank| format!("#{rank}")).collect();
    let header: Vec<&str> = ["#", "Player", "Rating (95%)", "Games"]
        .into_iter()
        .chain(numbers.iter().map(String::as_str))
        .collect();
    table(&header, 2, rows)
}

/// A sentence that names the stronger side, or says that the games cannot tell.
fn verdict(row: &Pairing) -> String {
    let Pairing { player, opponent, elo: lead, .. } = row;
    let (stronger, weaker, least) = match (lead.elo_low, lead.elo_high) {
        (Some(low), _) if low > 0.0 => (player, opponent, low),
        (_, Some(high)) if high < 0.0 => (opponent, player, -high),
        _ => {
            let leader = match row.tally.wins.cmp(&row.tally.losses) {
                std::cmp::Ordering::Equal => return format!("{player} and {opponent} scored the same."),
                std::cmp::Ordering::Greater => player,
                std::cmp::Ordering::Less => opponent,
            };
            return format!(
                "{leader} scored more, but {} games cannot tell whether {player} or {opponent} is stronger.",
                row.tally.games()
            );
        }
    };
    format!("{stronger} is stronger than {weaker}, by at least {:.0} Elo.", least.floor())
}

/// What a reader must know before trusting a pairing's figures.
fn remarks(row: &Pairing) -> Vec<String> {
    let Pairing { player, opponent, .. } = row;
    let games = row.tally.games();
    let mut lines = Vec::new();
    if let Some(state) = row.sprt {
        let elo0 = state.sprt.elo0;
        let elo1 = state.sprt.elo1;
        let answer = match state.accepted {
            Some(Hypothesis::H1) => {
                format!("H1 accepted: {player} leads {opponent} by {elo1} Elo rather than {elo0}")
            }
            Some(Hypothesis::H0) => {
                format!("H0 accepted: {player} leads {opponent} by {elo0} Elo rather than {elo1}")
            }
            None => format!("undecided between {player} and {opponent}"),
        };
        lines.push(format!(
            "SPRT {answer} (LLR {:.2}, bounds {:.2} and {:.2}, {} pairs).",
            state.llr, state.lower, state.upper, state.pairs
        ));
    }
    if 10 * row.distinct_games < 9 * games as usize {
        lines.push(format!(
            "Only {} of the {games} games of {player} against {opponent} differ.",
            row.distinct_games
        ));
    }
    for (name, other, forfeits) in
        [(player, opponent, row.player_forfeits), (opponent, player, row.opponent_forfeits)]
    {
        if forfeits != Forfeits::default() {
            let Forfeits { crashes, timeouts, illegal_moves } = forfeits;
            lines.push(format!("{name} forfeited against {other}: {crashes} by a crash, {timeouts} on time, {illegal_moves} by an illegal move."));
        }
    }
    lines
}
