//! Notations for moves that cannot be told from one another by their looks, so that none is read unasked.

use crate::{Move, Position};
use uttt_files::text::{join, words};

/// More words than any game has, with its move numbers.
const MAX_WORDS: usize = 400;

/// If `text` makes legal moves from `position` in such a notation, advice that names it and gives the moves in ours.
pub(crate) fn hint(position: &Position, text: &str) -> Option<String> {
    // A move number ends with a dot.
    let words = Vec::from_iter(words(text).take(MAX_WORDS).filter_map(|word| word.rsplit('.').next()));
    let parts = words.iter().flat_map(|word| word.split(|symbol: char| !symbol.is_alphanumeric()));
    let parts = Vec::from_iter(parts.filter(|part| !part.is_empty()));
    let symbols = parts.concat().to_ascii_lowercase().into_bytes();
    let by_pairs = |first: u8, locate: fn(usize, usize) -> Option<Move>| -> Option<Vec<Move>> {
        let place = |symbol: &u8| symbol.checked_sub(first).map(usize::from);
        symbols.chunks(2).map(|pair| locate(place(&pair[0])?, place(pair.get(1)?)?)).collect()
    };
    let by_numbers = |locate: fn(usize, usize) -> Option<Move>| -> Option<Vec<Move>> {
        let number = |part: &&str| part.parse().ok().and_then(|number: usize| locate(number / 9, number % 9));
        parts.iter().map(number).collect()
    };
    let readings = [
        ("board by board, as 9 × board + cell", by_numbers(Move::in_board)),
        ("row by row, as 9 × row + column", by_numbers(Move::at)),
        ("board by board, as a board and a cell from 1", by_pairs(b'1', Move::in_board)),
        ("board by board, as a board and a cell from 0", by_pairs(b'0', Move::in_board)),
        ("board by board, as a board and a cell from a to i", by_pairs(b'a', Move::in_board)),
        ("as a row and a column from 1", by_pairs(b'1', Move::at)),
        ("as a row and a column from 0", by_pairs(b'0', Move::at)),
    ];
    let hints = readings.into_iter().filter_map(|(notation, moves)| {
        let moves = moves.filter(|moves| !moves.is_empty())?;
        moves.iter().try_fold(*position, |position, &mv| position.try_play(mv)).ok()?;
        Some(format!("if the moves are written {notation}, give them as `{}`", join(moves)))
    });
    Some(Vec::from_iter(hints).join("; ")).filter(|hints| !hints.is_empty())
}
