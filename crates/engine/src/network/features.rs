//! The network's inputs: one encoder for training and for play.
//!
//! Every input is 0 or 1, and is seen from the side to move. Models name this set `lines-1`, so any change
//! to it needs a new name, and this encoder must stay for the models that use it.

use uttt_game::{Move, Position, grid};

use crate::tactics::{Outlook, THEM, Tag, US};

// Where each family of inputs starts.
/// Side × square: a mark in an open board.
const MARKS: usize = 0;
/// Side × square: an empty cell that would win its board.
const THREATS: usize = MARKS + 2 * 81;
/// Both sides' prospects in an open board, or how it closed × board.
const STATES: usize = THREATS + 2 * 81;
/// Side × what winning a board would do for it × its prospects there × board.
const ROLES: usize = STATES + (16 + 3) * 9;
/// How many harmless moves each side has in a board × board.
const SPARE_MOVES: usize = ROLES + 2 * 16 * 9;
/// Both sides' progress along a big line × line.
const BIG_LINES: usize = SPARE_MOVES + 9 * 9;
/// The forced board, or a free choice.
const FORCED: usize = BIG_LINES + 16 * 8;
/// Tag × cell, for the legal moves.
const OPTIONS: usize = FORCED + 10;
/// The lead in won boards, from -4 to 4.
const LEAD: usize = OPTIONS + Tag::COUNT * 9;
/// The number of inputs.
pub const INPUTS: usize = LEAD + 9;

/// Three for each square (two threats and an option), four for each board, and the rest.
const MAX_ACTIVE: usize = 3 * 81 + 4 * 9 + 8 + 2;

/// A position as the network sees it. One value is reused for many positions.
#[derive(Clone)]
pub struct Features {
    active: [u16; MAX_ACTIVE],
    active_count: usize,
    moves: [(Move, Tag); 81],
    move_count: usize,
}

impl Default for Features {
    fn default() -> Features {
        Features {
            active: [0; MAX_ACTIVE],
            active_count: 0,
            moves: [(Move::new(0, 0), Tag::Wins); 81],
            move_count: 0,
        }
    }
}

impl Features {
    /// The inputs that are 1, each once.
    #[inline]
    pub fn active(&self) -> &[u16] {
        &self.active[..self.active_count]
    }

    /// The legal moves in their usual order, each with the number of its tag.
    pub fn tags(&self) -> impl Iterator<Item = (Move, usize)> + '_ {
        self.moves().iter().map(|&(mv, tag)| (mv, tag.index()))
    }

    #[inline]
    pub(crate) fn moves(&self) -> &[(Move, Tag)] {
        &self.moves[..self.move_count]
    }

    /// Replaces the contents with those for `position`.
    pub fn encode(&mut self, position: &Position) {
        self.encode_with(position, &Outlook::new(position));
    }

    #[inline(always)]
    pub(crate) fn encode_with(&mut self, position: &Position, outlook: &Outlook) {
        let mut count = 0;
        let mut set = |input: usize| {
            self.active[count] = input as u16;
            count += 1;
        };
        let roles = big_lines(outlook, &mut set);
        open_boards(outlook, roles, &mut set);
        for board in grid::places(!outlook.open & grid::FULL) {
            let how =
                usize::from(outlook.won[US] >> board & 1) + 2 * usize::from(outlook.won[THEM] >> board & 1);
            set(STATES + (16 + how) * 9 + board);
        }
        set(FORCED + position.forced_board().unwrap_or(9));
        set(LEAD + (4 + grid::count(outlook.won[US])).saturating_sub(grid::count(outlook.won[THEM])).min(8));

        let mut seen = [0u16; Tag::COUNT];
        self.move_count = 0;
        for mv in position.legal_moves() {
            let tag = outlook.tag(mv);
            self.moves[self.move_count] = (mv, tag);
            self.move_count += 1;
            if seen[tag.index()] & 1 << mv.cell() == 0 {
                seen[tag.index()] |= 1 << mv.cell();
                set(OPTIONS + tag.index() * 9 + mv.cell());
            }
        }
        self.active_count = count;
    }
}

/// For each side, the boards on a line that it can still complete and on which it has at least 0, 1 and 2 boards.
type Roles = [[u16; 3]; 2];

#[inline(always)]
fn big_lines(outlook: &Outlook, set: &mut impl FnMut(usize)) -> Roles {
    let mut roles: Roles = [[0; 3]; 2];
    for (number, line) in grid::LINES.into_iter().enumerate() {
        let mut progress = [0; 2];
        for who in [US, THEM] {
            let alive = usize::from(outlook.attainable[who] & line == line);
            progress[who] = alive * (1 + grid::count(outlook.won[who] & line).min(2));
            for (level, boards) in roles[who].iter_mut().enumerate() {
                *boards |= line * u16::from(progress[who] > level);
            }
        }
        set(BIG_LINES + (4 * progress[US] + progress[THEM]) * 8 + number);
    }
    roles
}

#[inline(always)]
fn open_boards(outlook: &Outlook, roles: Roles, set: &mut impl FnMut(usize)) {
    for board in grid::places(outlook.open) {
        let (mut prospects, mut spare) = ([0; 2], [0; 2]);
        for who in [US, THEM] {
            let (threats, first) = (outlook.threats[who][board], who * 81 + board * 9);
            grid::places(outlook.cells[who][board]).for_each(|cell| set(MARKS + first + cell));
            grid::places(threats).for_each(|cell| set(THREATS + first + cell));
            // No room for a line, room, one threat, or more.
            prospects[who] = usize::from(outlook.attainable[who] >> board & 1) + grid::count(threats).min(2);
            let role: usize = roles[who].iter().map(|boards| usize::from(boards >> board & 1)).sum();
            set(ROLES + (who * 16 + role * 4 + prospects[who]) * 9 + board);
            spare[who] = grid::count(outlook.empty[board] & outlook.open & !outlook.takeable[1 - who]).min(2);
        }
        set(STATES + (4 * prospects[US] + prospects[THEM]) * 9 + board);
        set(SPARE_MOVES + (3 * spare[US] + spare[THEM]) * 9 + board);
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::{Rng, Rules, Symmetry};

    use super::*;

    /// Where an input goes when the board is turned.
    fn image(symmetry: Symmetry, input: usize) -> usize {
        let within = |start: usize, size: usize, map: &dyn Fn(usize) -> usize| {
            input - (input - start) % size + map((input - start) % size)
        };
        let square = |index: usize| symmetry.square(Move::new(index / 9, index % 9)).index();
        let line =
            |line: usize| grid::LINES.iter().position(|&l| l == symmetry.set(grid::LINES[line])).unwrap();
        match input {
            MARKS..STATES => within(MARKS, 81, &square),
            STATES..BIG_LINES => within(STATES, 9, &|board| symmetry.place(board)),
            BIG_LINES..FORCED => within(BIG_LINES, 8, &line),
            FORCED..OPTIONS if input < FORCED + 9 => FORCED + symmetry.place(input - FORCED),
            OPTIONS..LEAD => within(OPTIONS, 9, &|cell| symmetry.place(cell)),
            _ => input,
        }
    }

    fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
        let mut items: Vec<T> = items.collect();
        items.sort();
        items
    }

    #[test]
    fn encoding_commutes_with_every_symmetry() {
        let mut rng = Rng::new(2);
        let (mut plain, mut turned) = (Features::default(), Features::default());
        for _ in 0..60 {
            let mut position = Position::new(Rules::Standard);
            while let Some(mv) = position.random_move(&mut rng) {
                plain.encode(&position);
                let inputs = sorted(plain.active().iter().map(|&input| usize::from(input)));
                assert!(inputs.is_sorted_by(|a, b| a < b) && inputs.last() < Some(&INPUTS));
                for symmetry in Symmetry::ALL {
                    turned.encode(&symmetry.position(&position));
                    assert_eq!(
                        sorted(inputs.iter().map(|&input| image(symmetry, input))),
                        sorted(turned.active().iter().map(|&input| usize::from(input)))
                    );
                    assert_eq!(
                        sorted(plain.tags().map(|(mv, tag)| (symmetry.square(mv), tag))),
                        sorted(turned.tags())
                    );
                }
                position = position.play(mv);
            }
        }
    }
}
