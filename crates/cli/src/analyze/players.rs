//! Where each player's points went, over the reviews of many games.

use serde::Serialize;
use uttt_bot::review::Judged;
use uttt_game::{Record, Side, Verdict};

use crate::table::{percent, table};

/// The number of the opening's last move.
const OPENING_END: usize = 20;
/// The number of the middlegame's last move.
const MIDDLEGAME_END: usize = 40;

/// What some of a player's moves cost.
#[derive(Default, Serialize)]
struct Losses {
    moves: usize,
    turning_points: usize,
    points_lost: f64,
}

impl Losses {
    fn add(&mut self, judged: &Judged) {
        self.moves += 1;
        self.turning_points += usize::from(judged.turning_point);
        // Each move's figure has six decimals, and so does their sum.
        self.points_lost = ((self.points_lost + judged.points_lost) * 1e6).round() / 1e6;
    }
}

#[derive(Default, Serialize)]
struct Phases {
    opening: Losses,
    middlegame: Losses,
    endgame: Losses,
}

impl Phases {
    fn of_move(&mut self, number: usize) -> &mut Losses {
        match number {
            ..=OPENING_END => &mut self.opening,
            _ if number <= MIDDLEGAME_END => &mut self.middlegame,
            _ => &mut self.endgame,
        }
    }
}

#[derive(Default, Serialize)]
struct Summary {
    player: String,
    games: usize,
    wins: usize,
    draws: usize,
    losses: usize,
    /// The losses that were not decided on the board.
    forfeits: usize,
    #[serde(flatten)]
    total: Losses,
    phases: Phases,
}

/// A summary for each name, in the order of their first games.
#[derive(Default, Serialize)]
pub(super) struct Players(Vec<Summary>);

impl Players {
    /// Counts a game for both of its sides.
    pub(super) fn add(&mut self, record: &Record, moves: &[Judged]) {
        let chosen = moves.get(record.imposed_moves()..).unwrap_or_default();
        for side in [Side::X, Side::O] {
            let letter = side.to_string();
            let name = record.tags.get(&letter.to_lowercase()).filter(|name| !name.is_empty());
            let summary = self.named(name.cloned().unwrap_or_else(|| format!("unnamed {side}")));
            summary.games += 1;
            match record.result.map(|result| result.for_side(side)) {
                Some(Verdict::Win) => summary.wins += 1,
                Some(Verdict::Draw) => summary.draws += 1,
                Some(Verdict::Loss) => {
                    summary.losses += 1;
                    summary.forfeits += usize::from(record.tags.contains_key("forfeit"));
                }
                None => {}
            }
            for judged in chosen.iter().filter(|judged| judged.side == letter) {
                summary.total.add(judged);
                summary.phases.of_move(judged.number).add(judged);
            }
        }
    }

    fn named(&mut self, player: String) -> &mut Summary {
        let place = self.0.iter().position(|summary| summary.player == player).unwrap_or_else(|| {
            self.0.push(Summary { player, ..Summary::default() });
            self.0.len() - 1
        });
        &mut self.0[place]
    }

    /// A table of their results, and one of their losses by phase.
    pub(super) fn tables(&self) -> String {
        let results = self.0.iter().map(|summary| {
            let counts = [summary.games, summary.wins, summary.draws, summary.losses, summary.forfeits];
            [summary.player.clone()].into_iter().chain(counts.map(|count| count.to_string())).collect()
        });
        format!(
            "{}\n\n{}\n\nA win is one point. The opening ends with move {OPENING_END}, and the middlegame with move {MIDDLEGAME_END}.",
            table(&["Player", "Games", "Wins", "Draws", "Losses", "Forfeits"], 1, results),
            table(
                &["Player", "Phase", "Moves", "Turning points", "Points lost", "Share"],
                2,
                self.0.iter().flat_map(Summary::rows)
            ),
        )
    }
}

impl Summary {
    fn rows(&self) -> [Vec<String>; 4] {
        let row = |player: &str, phase: &str, losses: &Losses| {
            let share = (self.total.points_lost > 0.0).then(|| losses.points_lost / self.total.points_lost);
            vec![
                player.to_owned(),
                phase.to_owned(),
                losses.moves.to_string(),
                losses.turning_points.to_string(),
                format!("{:.2}", losses.points_lost),
                percent(share),
            ]
        };
        [
            row(&self.player, "all", &self.total),
            row("", "opening", &self.phases.opening),
            row("", "middlegame", &self.phases.middlegame),
            row("", "endgame", &self.phases.endgame),
        ]
    }
}
