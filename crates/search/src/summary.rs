//! An analysis as the commands and the server give it in JSON.

use serde::Serialize;
use uttt_game::{Move, Position, Rules, Wdl};

use crate::{Analysis, Candidate};

/// A chance for JSON, without the digits that widening a float adds.
pub fn rounded(chance: f32) -> f64 {
    (f64::from(chance) * 1e6).round() / 1e6
}

fn chances(wdl: Option<Wdl>) -> Option<[f64; 3]> {
    wdl.map(|wdl| wdl.to_array().map(rounded))
}

fn words(moves: &[Move]) -> Vec<String> {
    moves.iter().map(Move::to_string).collect()
}

/// An analysis to be written as JSON. `docs/analysis.md` lists the keys.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    position: String,
    rules: Rules,
    best_move: Option<String>,
    wdl: Option<[f64; 3]>,
    proof: Option<String>,
    nodes: u64,
    depth: u32,
    main_line: Vec<String>,
    moves: Vec<MoveSummary>,
    warning: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
struct MoveSummary {
    #[serde(rename = "move")]
    mv: String,
    wdl: Option<[f64; 3]>,
    proof: Option<String>,
    visits: Option<u32>,
    prior: Option<f64>,
    main_line: Vec<String>,
}

impl Summary {
    /// Lists the `top` moves. A finished game has no analysis and no best move, and its result for chances.
    pub fn new(position: &Position, analysis: Option<&Analysis>, top: usize) -> Summary {
        let result = position.outcome().map(|outcome| outcome.for_side(position.side_to_move()));
        let candidate = |candidate: &Candidate| MoveSummary {
            mv: candidate.line[0].to_string(),
            wdl: chances(candidate.wdl),
            proof: candidate.proof.map(|proof| proof.to_string()),
            visits: candidate.visits,
            prior: candidate.prior.map(rounded),
            main_line: words(&candidate.line),
        };
        Summary {
            position: position.to_string(),
            rules: position.rules(),
            warning: analysis.and_then(|analysis| analysis.rules_clash).map(|clash| clash.to_string()),
            best_move: analysis.map(|analysis| analysis.best_move.to_string()),
            wdl: chances(analysis.map_or(result.map(Wdl::from), |analysis| analysis.wdl)),
            proof: analysis.map_or(result, |analysis| analysis.proof).map(|proof| proof.to_string()),
            nodes: analysis.map_or(0, |analysis| analysis.nodes),
            depth: analysis.map_or(0, |analysis| analysis.depth),
            main_line: words(analysis.map_or(&[], Analysis::main_line)),
            moves: analysis
                .iter()
                .flat_map(|analysis| &analysis.candidates)
                .take(top)
                .map(candidate)
                .collect(),
        }
    }
}
