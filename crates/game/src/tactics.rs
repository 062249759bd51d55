//! What can be seen in a position without searching: threats, dead boards, and what each move does.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use crate::{Move, Position, Rules, Verdict, grid};

/// The side to move, as an index into an [`Outlook`].
const US: usize = 0;
/// The opponent of the side to move, as an index into an [`Outlook`].
const THEM: usize = 1;

/// What a move does in its own board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// None of the others.
    Quiet,
    /// It fills a cell that would have won the board for the opponent.
    Blocks,
    /// It makes a new threat to win the board.
    Threatens,
    /// It wins the board.
    Takes,
}

/// What a move offers the opponent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offer {
    /// None of the others.
    Nothing,
    /// A board that one move wins.
    Board,
    /// A move in any open board.
    FreeChoice,
    /// A move that wins the game.
    Game,
}

/// A move's consequences.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    /// The move completes no row of boards.
    Plain(Effect, Offer),
    /// The move completes three boards in a row.
    Wins,
}

impl Tag {
    /// The number of different tags.
    pub const COUNT: usize = 17;

    /// A number below [`Tag::COUNT`].
    #[inline]
    pub fn index(self) -> usize {
        match self {
            Tag::Plain(effect, offer) => 4 * effect as usize + offer as usize,
            Tag::Wins => 16,
        }
    }
}

/// A legal move with its consequences.
#[derive(Clone, Copy, Debug)]
pub struct TaggedMove {
    /// The move.
    pub mv: Move,
    /// Its consequences.
    pub tag: Tag,
}

/// Room for the legal moves of a position. One value is reused for many positions.
#[derive(Clone)]
pub struct TaggedMoves {
    moves: [TaggedMove; 81],
    count: usize,
}

impl Default for TaggedMoves {
    fn default() -> TaggedMoves {
        TaggedMoves { moves: [TaggedMove { mv: Move::new(0, 0), tag: Tag::Wins }; 81], count: 0 }
    }
}

impl TaggedMoves {
    /// The legal moves of `position`.
    pub fn new(position: &Position) -> TaggedMoves {
        let mut moves = TaggedMoves::default();
        moves.fill(&Outlook::new(position));
        moves
    }

    /// Replaces the contents with the legal moves of the outlook's position.
    #[inline]
    pub fn fill(&mut self, outlook: &Outlook) {
        let mut count = 0;
        for board in grid::places(outlook.playable) {
            for cell in grid::places(outlook.empty[board]) {
                self.moves[count] = TaggedMove { mv: Move::new(board, cell), tag: outlook.tag(board, cell) };
                count += 1;
            }
        }
        self.count = count;
    }

    /// The moves, in the order of [`Position::legal_moves`].
    #[inline]
    pub fn as_slice(&self) -> &[TaggedMove] {
        &self.moves[..self.count]
    }
}

/// The best result left for a side that has won or may yet win the `attainable` boards, and has lost the `lost` ones.
#[inline(always)]
pub fn best_result(rules: Rules, attainable: u16, lost: u16) -> Verdict {
    let most = grid::count(attainable);
    let lost = grid::count(lost);
    let by_count =
        if rules == Rules::Codingame { usize::from(most >= lost) + usize::from(most > lost) } else { 1 };
    Verdict::ALL[by_count.max(2 * usize::from(grid::has_line(attainable)))]
}

/// A position taken apart. Cells are listed for open boards only.
pub struct Outlook {
    open: u16,
    playable: u16,
    won: [u16; 2],
    cells: [[u16; 9]; 2],
    empty: [u16; 9],
    /// The empty cells that would win each board.
    threats: [[u16; 9]; 2],
    /// The open boards that one move would win.
    takeable: [u16; 2],
    /// The boards that are won, or still have room for a line.
    attainable: [u16; 2],
}

impl Outlook {
    /// The outlook for the side to move.
    #[inline(always)]
    pub fn new(position: &Position) -> Outlook {
        let sides = [position.side_to_move(), position.side_to_move().other()];
        let open = position.open_boards();
        let won = sides.map(|side| position.won_boards(side));
        let mut outlook = Outlook {
            open,
            playable: position.playable_boards(),
            won,
            cells: [[0; 9]; 2],
            empty: [0; 9],
            threats: [[0; 9]; 2],
            takeable: [0; 2],
            attainable: won,
        };
        for board in grid::places(open) {
            let cells = sides.map(|side| position.cells(side, board));
            let empty = grid::FULL & !(cells[US] | cells[THEM]);
            outlook.empty[board] = empty;
            for (who, &cells) in cells.iter().enumerate() {
                let threats = grid::completing(cells) & empty;
                outlook.cells[who][board] = cells;
                outlook.threats[who][board] = threats;
                outlook.takeable[who] |= u16::from(threats != 0) << board;
                outlook.attainable[who] |= u16::from(grid::has_line(cells | empty)) << board;
            }
        }
        outlook
    }

    /// The consequences of a legal move.
    #[inline(always)]
    pub fn tag(&self, board: usize, cell: usize) -> Tag {
        let cell = 1u16 << cell;
        let empty = self.empty[board] & !cell;
        let effect = if self.threats[US][board] & cell != 0 {
            if grid::completing(self.won[US]) & 1 << board != 0 {
                return Tag::Wins;
            }
            Effect::Takes
        } else if self.threats[THEM][board] & cell != 0 {
            Effect::Blocks
        } else if grid::completing(self.cells[US][board] | cell) & empty & !self.threats[US][board] != 0 {
            Effect::Threatens
        } else {
            Effect::Quiet
        };
        let open = self.open & !(u16::from(effect == Effect::Takes || empty == 0) << board);
        let takeable =
            self.takeable[THEM] & open & !(u16::from(self.threats[THEM][board] & empty == 0) << board);
        let free = open & cell == 0;
        let within_reach = if free { takeable } else { takeable & cell };
        let offer = if within_reach & grid::completing(self.won[THEM]) != 0 {
            Offer::Game
        } else if free {
            Offer::FreeChoice
        } else if within_reach != 0 {
            Offer::Board
        } else {
            Offer::Nothing
        };
        Tag::Plain(effect, offer)
    }

    /// The worst and the best result that is still possible for the side to move.
    #[inline]
    pub fn bounds(&self, rules: Rules) -> (Verdict, Verdict) {
        let best_for = |who: usize| best_result(rules, self.attainable[who], self.won[1 - who]);
        (best_for(THEM).for_opponent(), best_for(US))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    #[test]
    fn tags_and_bounds_agree_with_playing_on() {
        let mut rng = Rng::new(1);
        for rules in [Rules::Standard, Rules::Codingame].repeat(300) {
            let mut position = Position::new(rules);
            let mut bounds = Vec::new();
            while let Some(next) = rng.legal_move(&position) {
                let outlook = Outlook::new(&position);
                let mover = position.side_to_move();
                bounds.push((mover, outlook.bounds(rules)));
                for mv in position.legal_moves() {
                    let after = position.play(mv);
                    let tag = outlook.tag(mv.board(), mv.cell());
                    assert_eq!(tag == Tag::Wins, grid::has_line(after.won_boards(mover)));
                    if let Tag::Plain(effect, offer) = tag {
                        assert_eq!(
                            effect == Effect::Takes,
                            after.won_boards(mover) != position.won_boards(mover)
                        );
                        assert_eq!(offer == Offer::Game, after.winning_move().is_some());
                    }
                }
                position = position.play(next);
            }
            for (side, (worst, best)) in bounds {
                assert!((worst..=best).contains(&position.outcome().unwrap().for_side(side)));
            }
        }
    }
}
