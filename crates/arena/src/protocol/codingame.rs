//! CodinGame's protocol: each turn brings the opponent's move and the valid moves, and takes one move back.

use std::io::{BufRead, Write};

use uttt_bot::player::Player;
use uttt_files::text::excerpt;
use uttt_game::{Game, Move, Rules};
use uttt_search::Budget;

use crate::protocol::{ProtocolError, read_line};

/// Reads `row column`, ignoring any message after them.
pub fn parse_move(line: &str) -> Option<Move> {
    let mut numbers = line.split_whitespace().map(|word| word.parse().ok());
    Move::at(numbers.next()??, numbers.next()??)
}

/// Writes `row column`.
pub fn format_move(mv: Move) -> String {
    format!("{} {}", mv.row(), mv.column())
}

/// Plays one game as `player`. If a single move is offered, as a referee does to force an opening, it is played.
pub fn serve(
    player: &mut dyn Player,
    rules: Rules,
    budget: &Budget,
    mut input: impl BufRead,
    mut output: impl Write,
) -> Result<(), ProtocolError> {
    let mut game = Game::new(rules);
    while let Some(first) = read_line(&mut input)? {
        if !(game.moves().is_empty() && first.split_whitespace().eq(["-1", "-1"])) {
            play(&mut game, expect_move(&first)?)?;
        }
        let mut offered = read_offer(&mut input)?;
        // Some local arenas leave the valid moves for the player to work out.
        if offered.is_empty() {
            offered = game.position().legal_moves().collect();
        }
        let mv = match offered[..] {
            [] => break,
            [only] => only,
            _ => {
                player.prepare(&game, budget)?;
                let analysis = player.choose(&game, budget, &mut |_| {})?;
                let mut ranking =
                    [analysis.best_move].into_iter().chain(analysis.candidates.iter().map(|c| c.line[0]));
                ranking.find(|mv| offered.contains(mv)).unwrap_or(offered[0])
            }
        };
        play(&mut game, mv)?;
        writeln!(output, "{}", format_move(mv))?;
        output.flush()?;
    }
    Ok(())
}

fn read_offer(input: &mut impl BufRead) -> Result<Vec<Move>, ProtocolError> {
    let mut line = || {
        read_line(input)?
            .ok_or_else(|| ProtocolError::Input("the input ended in the middle of a turn".into()))
    };
    let count = line()?;
    let Ok(count @ 0..=81) = count.parse::<usize>() else {
        return Err(ProtocolError::Input(format!(
            "expected a count of valid moves from 0 to 81, not {}",
            excerpt(&count)
        )));
    };
    (0..count).map(|_| expect_move(&line()?)).collect()
}

fn expect_move(line: &str) -> Result<Move, ProtocolError> {
    parse_move(line).ok_or_else(|| {
        ProtocolError::Input(format!("expected a row and a column from 0 to 8, not {}", excerpt(line)))
    })
}

fn play(game: &mut Game, mv: Move) -> Result<(), ProtocolError> {
    game.play(mv)
        .map_err(|reason| ProtocolError::Input(format!("`{}` ({mv}) is illegal: {reason}", format_move(mv))))
}
