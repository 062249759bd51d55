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

    /// The tag of each index. Those past the last stand for a win too.
    const BY_INDEX: [Tag; 32] = {
        let effects = [Effect::Quiet, Effect::Blocks, Effect::Threatens, Effect::Takes];
        let offers = [Offer::Nothing, Offer::Board, Offer::FreeChoice, Offer::Game];
        let mut tags = [Tag::Wins; 32];
        let mut index = 0;
        while index < 16 {
            tags[index] = Tag::Plain(effects[index / 4], offers[index % 4]);
            index += 1;
        }
        tags
    };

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
        for board in grid::places(outlook.position.playable_boards()) {
            let planes = outlook.tag_planes(board);
            for cell in grid::places(outlook.position.empty_cells(board)) {
                // The product gathers the cell's bit of each plane.
                let index =
                    (planes >> cell & 0x0001_0010_0100_1001).wrapping_mul(0x0001_0020_0400_8010) >> 48 & 31;
                self.moves[count] =
                    TaggedMove { mv: Move::new(board, cell), tag: Tag::BY_INDEX[index as usize] };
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

/// A position with what its local boards may come to.
pub struct Outlook<'a> {
    position: &'a Position,
    won: [u16; 2],
    /// The open boards that one move of the opponent would win.
    takeable: u16,
    /// The boards that are won, or still have room for a line.
    attainable: [u16; 2],
}

impl<'a> Outlook<'a> {
    /// The outlook for the side to move.
    #[inline(always)]
    pub fn new(position: &'a Position) -> Outlook<'a> {
        let us = position.side_to_move();
        let open = position.open_boards();
        let won = [position.won_boards(us), position.won_boards(us.other())];
        let mut takeable = 0;
        let mut has_room = [0; 2];
        for board in 0..9 {
            let ours = position.cells(us, board);
            let theirs = position.cells(us.other(), board);
            takeable |= u16::from(grid::completing(theirs) & !ours != 0) << board;
            has_room[US] |= u16::from(grid::has_line(!theirs)) << board;
            has_room[THEM] |= u16::from(grid::has_line(!ours)) << board;
        }
        let attainable = [won[US] | has_room[US] & open, won[THEM] | has_room[THEM] & open];
        Outlook { position, won, takeable: takeable & open, attainable }
    }

    /// For each bit of a [`Tag::index`], from the lowest, the cells of `board` whose moves have it. They stand 12 bits apart.
    ///
    /// All cells are worked out at once, since branches for each would often be mispredicted.
    #[inline(always)]
    fn tag_planes(&self, board: usize) -> u64 {
        let all_if = |is_so: bool| u16::from(is_so) * grid::FULL;
        let us = self.position.side_to_move();
        let ours = self.position.cells(us, board);
        let theirs = self.position.cells(us.other(), board);
        let empty = grid::FULL & !(ours | theirs);
        let own = 1 << board;

        let takes = grid::completing(ours) & empty;
        let blocks = grid::completing(theirs) & empty;
        let threatens = grid::seconds_in_line(ours, theirs | takes);
        let wins = takes & all_if(grid::completing(self.won[US]) & own != 0);

        let closes = takes | all_if(grid::count(empty) == 1);
        let leaves_takeable = (all_if(grid::count(blocks) > 1) | all_if(blocks != 0) & !blocks) & !closes;
        let free = grid::FULL & !self.position.open_boards() | closes & own;
        let offers_board = (self.takeable & !own | leaves_takeable & own) & !free;
        let decisive = grid::completing(self.won[THEM]);
        let loses_if_free =
            all_if(self.takeable & !own & decisive != 0) | all_if(own & decisive != 0) & leaves_takeable;
        let loses = offers_board & decisive | free & loses_if_free;

        let planes = [loses | offers_board, loses | free, takes | blocks, takes | threatens & !blocks, wins];
        planes.iter().rfold(0, |bits, &plane| bits << 12 | u64::from(plane))
    }

    /// The worst and the best result that is still possible for the side to move.
    #[inline]
    pub fn bounds(&self) -> (Verdict, Verdict) {
        let best_for =
            |who: usize| best_result(self.position.rules(), self.attainable[who], self.won[1 - who]);
        (best_for(THEM).for_opponent(), best_for(US))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    fn plain_tag(position: &Position, mv: Move) -> (Effect, Offer) {
        let after = position.play(mv);
        let (us, board) = (position.side_to_move(), mv.board());
        let effect = match () {
            () if after.won_boards(us) != position.won_boards(us) => Effect::Takes,
            () if position.threats(us.other(), board) >> mv.cell() & 1 == 1 => Effect::Blocks,
            () if after.threats(us, board) & !position.threats(us, board) != 0 => Effect::Threatens,
            () => Effect::Quiet,
        };
        let offer = match () {
            () if after.winning_move().is_some() => Offer::Game,
            () if after.open_boards() >> mv.cell() & 1 == 0 => Offer::FreeChoice,
            () if after.threats(us.other(), mv.cell()) != 0 => Offer::Board,
            () => Offer::Nothing,
        };
        (effect, offer)
    }

    #[test]
    fn tags_and_bounds_agree_with_playing_on() {
        let mut rng = Rng::new(1);
        for rules in [Rules::Standard, Rules::Codingame].repeat(300) {
            let mut position = Position::new(rules);
            let mut bounds = Vec::new();
            while let Some(next) = rng.legal_move(&position) {
                let mover = position.side_to_move();
                bounds.push((mover, Outlook::new(&position).bounds()));
                for &TaggedMove { mv, tag } in TaggedMoves::new(&position).as_slice() {
                    let after = position.play(mv);
                    assert_eq!(tag == Tag::Wins, grid::has_line(after.won_boards(mover)));
                    if let Tag::Plain(effect, offer) = tag {
                        assert_eq!((effect, offer), plain_tag(&position, mv), "{position} {mv}");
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
