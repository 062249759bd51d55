//! What a search found.

use uttt_game::{Move, RulesClash, Verdict, Wdl};

/// Receives a search's findings so far.
pub type Report<'a> = &'a mut dyn FnMut(&Analysis);

/// A player's move and its reasons. Every value is for the side to move.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Analysis {
    /// The move to play.
    pub best_move: Move,
    /// The chances, if this player estimates them.
    pub wdl: Option<Wdl>,
    /// The exact result, if the search proved it.
    pub proof: Option<Verdict>,
    /// The nodes or simulations spent.
    pub nodes: u64,
    /// The depth completed by alpha-beta, or that of a tree search's deepest simulation.
    pub depth: u32,
    /// The moves that the player weighed, the best first.
    pub candidates: Vec<Candidate>,
    /// Set if the player's model was trained for other rules than the position's. All but proofs are then in doubt.
    pub rules_clash: Option<RulesClash>,
}

impl Analysis {
    /// A move that comes with no reasons. A search sets the fields that it knows.
    pub fn bare(best_move: Move) -> Analysis {
        Analysis {
            best_move,
            wdl: None,
            proof: None,
            nodes: 0,
            depth: 0,
            candidates: Vec::new(),
            rules_clash: None,
        }
    }

    /// The analysis that plays the first of `candidates`, and takes its chances and its proof.
    ///
    /// # Panics
    /// If there is no candidate.
    pub fn from_candidates(candidates: Vec<Candidate>, nodes: u64, depth: u32) -> Analysis {
        let best = &candidates[0];
        let bare = Analysis::bare(best.line[0]);
        Analysis { wdl: best.wdl, proof: best.proof, nodes, depth, candidates, ..bare }
    }

    /// The moves that the player expects from both sides, starting with its own.
    pub fn main_line(&self) -> &[Move] {
        let chosen = self.candidates.iter().find(|each| each.line[0] == self.best_move);
        chosen.map_or(std::slice::from_ref(&self.best_move), |best| &best.line)
    }
}

/// One move that a search weighed. Every value is for the side that would make it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// The move, then the expected continuation. Never empty.
    pub line: Vec<Move>,
    /// The chances after the move, if it was searched.
    pub wdl: Option<Wdl>,
    /// The exact result after the move, if the search proved it.
    pub proof: Option<Verdict>,
    /// The simulations that began with the move, in a tree search.
    pub visits: Option<u32>,
    /// The network's probability for the move, before any search.
    pub prior: Option<f32>,
}

impl Candidate {
    /// A line of which nothing else is known. A search sets the fields that it knows.
    pub fn bare(line: Vec<Move>) -> Candidate {
        Candidate { line, wdl: None, proof: None, visits: None, prior: None }
    }
}
