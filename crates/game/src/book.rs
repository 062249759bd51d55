//! An opening book: the moves to choose from in each of some positions.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::collections::HashMap;
use std::fmt;

use crate::{Game, Move, MoveSet, Position, Rules, Symmetry};
use uttt_files::text;

/// Lines from the empty board, each of which ends with a move to play. A line also holds for its seven images.
#[derive(Clone, Debug, Default)]
pub struct Book {
    rules: Rules,
    lines: Vec<Vec<Move>>,
    /// By a position's key.
    moves: HashMap<u64, Vec<Move>>,
}

impl Book {
    /// An empty book for games under `rules`. It answers no others.
    pub fn new(rules: Rules) -> Book {
        Book { rules, lines: Vec::new(), moves: HashMap::new() }
    }

    /// Reads a line of moves from each line of `text`.
    pub fn from_text(rules: Rules, text: &str) -> Result<Book, String> {
        let mut book = Book::new(rules);
        for (number, line) in text::lines(text) {
            let moves = line.split('#').next().unwrap_or(line);
            book.add(Game::parse(rules, moves).map_err(|fault| format!("line {number}: {fault}"))?.moves());
        }
        Ok(book)
    }

    /// The rules of the games that it is for.
    pub fn rules(&self) -> Rules {
        self.rules
    }

    /// Adds a line of legal moves, unless the book has its last move for that position already.
    pub fn add(&mut self, line: &[Move]) {
        let Some((&answer, before)) = line.split_last() else { return };
        let position = before.iter().fold(Position::new(self.rules), |position, &mv| position.play(mv));
        let symmetry = self.find(&position).map_or(Symmetry::ALL[0], |(symmetry, _)| symmetry);
        let images = self.moves.entry(symmetry.position(&position).key()).or_default();
        if !images.contains(&symmetry.square(answer)) {
            images.push(symmetry.square(answer));
            self.lines.push(line.to_vec());
        }
    }

    /// The symmetry that turns `position` into one of its own, and the moves that it has there.
    fn find(&self, position: &Position) -> Option<(Symmetry, &Vec<Move>)> {
        Symmetry::ALL
            .iter()
            .find_map(|&symmetry| Some((symmetry, self.moves.get(&symmetry.position(position).key())?)))
    }

    /// Its lines, in the order of their adding.
    pub fn lines(&self) -> &[Vec<Move>] {
        &self.lines
    }

    /// The moves that it has for `position`, which are taken to be equally good.
    pub fn answers(&self, position: &Position) -> MoveSet {
        let Some((symmetry, images)) = self.find(position) else { return MoveSet::default() };
        position.legal_moves().filter(|&mv| images.contains(&symmetry.square(mv))).collect()
    }
}

impl fmt::Display for Book {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines.iter().try_for_each(|line| writeln!(f, "{}", text::join(line)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lines_of_a_position_answer_it_and_each_image_of_it() {
        let text = "# A title\n\nE5\ne5, e4, d2 # good\ne5 d5 b5\n";
        let book = Book::from_text(Rules::Standard, text).unwrap();
        let answers =
            |moves| text::join(book.answers(Game::parse(Rules::Standard, moves).unwrap().position()));
        assert_eq!(answers(""), "e5");
        assert_eq!(answers("e5 e4"), "d2 e2");
        assert!(["d8 e8", "e8 f8"].contains(&&*answers("e5 e6")));
        assert_eq!([answers("e5"), answers("e5 d4")], ["", ""]);
        assert_eq!(book.to_string(), "e5\ne5 e4 d2\ne5 d5 b5\n");
    }

    #[test]
    fn a_line_that_is_an_image_of_another_is_dropped() {
        let book = Book::from_text(Rules::Standard, "e5 e4 e2\ne5 e6 e8\ne5 e4 d2").unwrap();
        assert_eq!(book.to_string(), "e5 e4 e2\ne5 e4 d2\n");
    }

    #[test]
    fn an_illegal_line_is_named() {
        assert!(Book::from_text(Rules::Standard, "e5\n\ne5 a1").unwrap_err().starts_with("line 3: move 2"));
    }
}
