//! What a search found, as plain data that needs no freeing.

use uttt_bot::{Analysis, Candidate, Verdict, Wdl};

use crate::game::UtttLine;

/// An exact result for the side to move.
#[repr(u8)]
#[derive(Clone, Copy)]
pub enum UtttProof {
    /// Nothing is proven.
    None,
    /// It wins.
    Win,
    /// It draws.
    Draw,
    /// It loses.
    Loss,
}

/// A move that a search weighed. A number that the player does not know is negative.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct UtttCandidate {
    /// Its square.
    pub square: u8,
    /// The exact result after it.
    pub proof: UtttProof,
    /// The chances of a win, a draw and a loss after it, for the side that makes it.
    pub wdl: [f32; 3],
    /// The network's probability for it.
    pub prior: f32,
    /// The simulations that began with it.
    pub visits: i64,
}

/// A bot's move with its reasons.
#[repr(C)]
pub struct UtttAnalysis {
    /// The square to play.
    pub best_move: u8,
    /// The exact result.
    pub proof: UtttProof,
    /// The chances of a win, a draw and a loss for the side to move. They are negative if the player has none.
    pub wdl: [f32; 3],
    /// The nodes or simulations spent.
    pub nodes: u64,
    /// The depth that the search reached.
    pub depth: u32,
    /// The moves that the player expects from both sides, starting with its own.
    pub main_line: UtttLine,
    /// The number of moves that it weighed.
    pub candidate_count: u8,
    /// Those moves, the best first.
    pub candidates: [UtttCandidate; 81],
}

fn proof(verdict: Option<Verdict>) -> UtttProof {
    match verdict {
        None => UtttProof::None,
        Some(Verdict::Win) => UtttProof::Win,
        Some(Verdict::Draw) => UtttProof::Draw,
        Some(Verdict::Loss) => UtttProof::Loss,
    }
}

fn chances(wdl: Option<Wdl>) -> [f32; 3] {
    wdl.map_or([-1.0; 3], Wdl::to_array)
}

fn candidate(candidate: Option<&Candidate>) -> UtttCandidate {
    UtttCandidate {
        square: candidate.map_or(0, |own| own.line[0].square() as u8),
        proof: proof(candidate.and_then(|own| own.proof)),
        wdl: chances(candidate.and_then(|own| own.wdl)),
        prior: candidate.and_then(|own| own.prior).unwrap_or(-1.0),
        visits: candidate.and_then(|own| own.visits).map_or(-1, i64::from),
    }
}

impl From<&Analysis> for UtttAnalysis {
    fn from(analysis: &Analysis) -> UtttAnalysis {
        UtttAnalysis {
            best_move: analysis.best_move.square() as u8,
            proof: proof(analysis.proof),
            wdl: chances(analysis.wdl),
            nodes: analysis.nodes,
            depth: analysis.depth,
            main_line: analysis.main_line().into(),
            candidate_count: analysis.candidates.len() as u8,
            candidates: std::array::from_fn(|place| candidate(analysis.candidates.get(place))),
        }
    }
}
