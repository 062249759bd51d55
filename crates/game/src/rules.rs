//! The two sides, the two rule sets and the ways a game can end.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use uttt_files::text::excerpt;

/// One of the two players. X moves first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// The first player.
    X,
    /// The second player.
    O,
}

impl Side {
    /// The opponent of this side.
    #[inline]
    pub const fn other(self) -> Side {
        match self {
            Side::X => Side::O,
            Side::O => Side::X,
        }
    }

    /// 0 for X and 1 for O.
    #[inline]
    pub const fn index(self) -> usize {
        self as usize
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["X", "O"][self.index()])
    }
}

/// How a game with no three boards in a row is decided.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rules {
    /// It is a draw.
    #[default]
    Standard,
    /// Whoever won more local boards wins; equal counts draw.
    Codingame,
}

impl Rules {
    /// Both rule sets.
    pub const ALL: [Rules; 2] = [Rules::Standard, Rules::Codingame];
}

impl fmt::Display for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Rules::Standard => "standard",
            Rules::Codingame => "codingame",
        })
    }
}

impl FromStr for Rules {
    type Err = String;

    fn from_str(text: &str) -> Result<Rules, String> {
        match text.trim().to_ascii_lowercase().as_str() {
            "standard" => Ok(Rules::Standard),
            "codingame" => Ok(Rules::Codingame),
            _ => Err(format!("unknown rules {}; use standard or codingame", excerpt(text))),
        }
    }
}

/// The result of a finished game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Outcome {
    /// This side won.
    Win(Side),
    /// Neither side won.
    Draw,
}

impl Outcome {
    /// The result that PGN writes as `1-0`, `0-1` or `1/2-1/2`.
    pub(crate) fn from_score(score: &str) -> Option<Outcome> {
        match score {
            "1-0" => Some(Outcome::Win(Side::X)),
            "0-1" => Some(Outcome::Win(Side::O)),
            "1/2-1/2" | "½-½" | "0.5-0.5" => Some(Outcome::Draw),
            _ => None,
        }
    }

    /// The result as `side` sees it.
    #[inline]
    pub fn for_side(self, side: Side) -> Verdict {
        match self {
            Outcome::Win(winner) if winner == side => Verdict::Win,
            Outcome::Win(_) => Verdict::Loss,
            Outcome::Draw => Verdict::Draw,
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Outcome::Win(Side::X) => "x",
            Outcome::Win(Side::O) => "o",
            Outcome::Draw => "draw",
        })
    }
}

impl FromStr for Outcome {
    type Err = String;

    fn from_str(text: &str) -> Result<Outcome, String> {
        match text.trim().to_ascii_lowercase().as_str() {
            "x" => Ok(Outcome::Win(Side::X)),
            "o" => Ok(Outcome::Win(Side::O)),
            "draw" => Ok(Outcome::Draw),
            score => Outcome::from_score(score)
                .ok_or_else(|| format!("unknown result {}; use x, o or draw", excerpt(text))),
        }
    }
}

/// An exact result from one side's view. Better results compare greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verdict {
    /// The side loses.
    Loss,
    /// The game is drawn.
    Draw,
    /// The side wins.
    Win,
}

impl Verdict {
    /// Every verdict, from the worst.
    pub const ALL: [Verdict; 3] = [Verdict::Loss, Verdict::Draw, Verdict::Win];

    /// The same result, seen from the other side.
    #[inline]
    pub const fn for_opponent(self) -> Verdict {
        match self {
            Verdict::Loss => Verdict::Win,
            Verdict::Draw => Verdict::Draw,
            Verdict::Win => Verdict::Loss,
        }
    }

    /// 0 for a loss, 1 for a draw and 2 for a win.
    #[inline]
    pub const fn half_points(self) -> usize {
        self as usize
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["loss", "draw", "win"][self.half_points()])
    }
}

impl FromStr for Verdict {
    type Err = String;

    fn from_str(text: &str) -> Result<Verdict, String> {
        match text.trim().to_ascii_lowercase().as_str() {
            "win" => Ok(Verdict::Win),
            "draw" => Ok(Verdict::Draw),
            "loss" => Ok(Verdict::Loss),
            _ => Err(format!("unknown value {}; use win, draw or loss", excerpt(text))),
        }
    }
}
