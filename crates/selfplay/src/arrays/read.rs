//! Reading games back from arrays, one row at a time.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use uttt_game::{Game, Outcome, Position, Rules, Side, Wdl};
use zip::ZipArchive;

use super::column::{Archive, Column};
use crate::{Step, TrainingGame};

/// How far a row's probabilities may be from adding up to 1.
const SUM_TOLERANCE: f64 = 0.01;

struct Columns<'a> {
    squares: Column<'a>,
    side: Column<'a>,
    legal: Column<'a>,
    policy: Column<'a>,
    wdl: Column<'a>,
    played: Column<'a>,
    game: Column<'a>,
    search_wdl: Option<Column<'a>>,
    move_scores: Option<Column<'a>>,
    taught: Option<Column<'a>>,
}

/// What one row says.
struct Row {
    game: f64,
    position: Position,
    step: Step,
    result: Option<Outcome>,
    is_taught: bool,
}

fn is_distribution(shares: &[f64]) -> bool {
    shares.iter().all(|&share| share >= -1e-3) && (shares.iter().sum::<f64>() - 1.0).abs() <= SUM_TOLERANCE
}

fn chances(row: &[f64]) -> Wdl {
    Wdl { win: row[0] as f32, draw: row[1] as f32, loss: row[2] as f32 }
}

impl<'a> Columns<'a> {
    fn open(archives: &'a mut [Archive; 10]) -> Result<Columns<'a>, String> {
        let mut archives = archives.iter_mut();
        let mut rows = None;
        let mut optional = |name: &'static str, width: usize| {
            let column = Column::open(archives.next().expect("there is one for each array"), name, width)?;
            match &column {
                Some(column) if *rows.get_or_insert(column.rows) != column.rows => {
                    Err(format!("the array `{}` has another number of rows than `squares`", column.name()))
                }
                _ => Ok(column),
            }
        };
        let mut needed = |name: &'static str, width: usize| {
            let lack = || format!("it lacks the array `{name}`, which `uttt export --format npz` writes");
            optional(name, width)?.ok_or_else(lack)
        };
        Ok(Columns {
            squares: needed("squares", 81)?,
            side: needed("side", 1)?,
            legal: needed("legal", 81)?,
            policy: needed("policy", 81)?,
            wdl: needed("wdl", 3)?,
            played: needed("move", 1)?,
            game: needed("game", 1)?,
            search_wdl: optional("search_wdl", 3)?,
            move_scores: optional("move_scores", 81)?,
            taught: optional("taught", 1)?,
        })
    }

    /// The next row's position. It is checked afresh unless it is the `expected` one.
    fn position(&mut self, rules: Rules, expected: Option<Position>) -> Result<Position, String> {
        let squares = self.squares.next_row()?;
        let side = self.side.next_row()?[0];
        let legal = self.legal.next_row()?;
        match expected.filter(|position| position.has_arrays(squares, side, legal)) {
            Some(position) => Ok(position),
            None => Position::from_arrays(rules, squares, side, legal),
        }
    }

    fn result(&mut self, to_move: Side) -> Result<Option<Outcome>, String> {
        match self.wdl.next_row()? {
            [1.0, 0.0, 0.0] => Ok(Some(Outcome::Win(to_move))),
            [0.0, 1.0, 0.0] => Ok(Some(Outcome::Draw)),
            [0.0, 0.0, 1.0] => Ok(Some(Outcome::Win(to_move.other()))),
            [0.0, 0.0, 0.0] => Ok(None),
            _ => Err("`wdl` must be the game's result, one-hot; estimates belong in `search_wdl`".into()),
        }
    }

    fn row(&mut self, rules: Rules, expected: Option<Position>) -> Result<Row, String> {
        let position = self.position(rules, expected)?;
        let legal = position.legal_moves();
        let played = self.played.next_row()?[0];
        let mv =
            legal.into_iter().find(|mv| mv.square() as f64 == played).ok_or("`move` is not a legal move")?;
        let by_square = self.policy.next_row()?;
        let policy = Vec::from_iter(legal.map(|mv| by_square[mv.square()]));
        if !is_distribution(&policy) || !is_distribution(by_square) {
            return Err("`policy` must add up to 1 over the legal moves".into());
        }
        let mut scores = vec![None; policy.len()];
        if let Some(column) = &mut self.move_scores {
            let by_square = column.next_row()?;
            scores =
                legal.map(|mv| Some(by_square[mv.square()] as f32).filter(|score| !score.is_nan())).collect();
        }
        if scores.iter().flatten().any(|score| !(0.0..=1.0).contains(score)) {
            return Err("`move_scores` must be from 0 to 1, or NaN for none".into());
        }
        let result = self.result(position.side_to_move())?;
        let wdl = match &mut self.search_wdl {
            Some(column) => Some(column.next_row()?).filter(|row| is_distribution(row)).map(chances),
            None => Some(result.unwrap_or(Outcome::Draw).for_side(position.side_to_move()).into()),
        };
        let wdl = wdl.ok_or("`search_wdl` must hold three chances that add up to 1")?;
        let policy = Vec::from_iter(policy.into_iter().map(|share| share as f32));
        Ok(Row {
            game: self.game.next_row()?[0],
            position,
            step: Step::new(mv, wdl, &policy, &scores),
            result,
            is_taught: self
                .taught
                .as_mut()
                .filter(|_| self.search_wdl.is_some())
                .map(Column::next_row)
                .transpose()?
                .is_some_and(|row| row[0] != 0.0),
        })
    }
}

/// Arrays do not state their rules, but a game that the two rule sets score differently shows them.
fn under_its_rules(game: TrainingGame) -> Result<TrainingGame, String> {
    if game.is_sound() {
        return Ok(game);
    }
    let stated = game.result;
    let under = |rules: Rules| Some(game.clone().with_rules(rules)).filter(|game| game.result == stated);
    Rules::ALL.into_iter().find_map(under).ok_or_else(|| "`wdl` is not how this game ends".into())
}

/// Gives `take` each game in the arrays at `path`, with the number of its first row, from 0.
///
/// A game has `rules`, unless its result shows that it had others. An error names the row, unless it is that of `take`.
pub fn read_arrays(
    path: &Path,
    rules: Rules,
    take: &mut dyn FnMut(TrainingGame, u64) -> Result<(), String>,
) -> Result<(), String> {
    let open = |_| {
        let file = File::open(path).map_err(|fault| fault.to_string())?;
        ZipArchive::new(BufReader::new(file))
            .map_err(|fault| format!("it is not a whole .npz file ({fault})"))
    };
    let archives: Vec<Archive> = (0..10).map(open).collect::<Result<_, String>>()?;
    let mut archives = archives.try_into().expect("there are ten");
    let mut columns = Columns::open(&mut archives)?;
    let mut finish = |game: TrainingGame, next_row: u64| {
        let first_row = next_row - game.steps.len() as u64;
        take(under_its_rules(game).map_err(|fault| format!("row {first_row}: {fault}"))?, first_row)
    };

    // The game so far, with its number and its next position.
    let mut open_game: Option<(TrainingGame, f64, Position)> = None;
    for index in 0..columns.squares.rows {
        let expected = open_game.as_ref().map(|&(_, _, next)| next);
        let row = columns.row(rules, expected).map_err(|fault| format!("row {index}: {fault}"))?;
        // Joined files number their games alike, so a game's end parts two games too.
        if let Some((game, ..)) = open_game.take_if(|(_, number, next)| *number != row.game || next.is_over())
        {
            finish(game, index)?;
        }
        let Row { position, result, is_taught, .. } = row;
        let (game, _, next) = open_game.get_or_insert_with(|| {
            let opening = Game::from_position(position);
            (TrainingGame { opening, steps: Vec::new(), result, is_taught }, row.game, position)
        });
        if *next != position {
            return Err(format!(
                "row {index}: it does not follow from the row before; keep each game's rows whole and in order"
            ));
        }
        if (game.result, game.is_taught) != (result, is_taught) {
            return Err(format!(
                "row {index}: its `wdl` or `taught` differs from that of its game's other rows"
            ));
        }
        *next = position.play(row.step.mv);
        game.steps.push(row.step);
    }
    open_game.map_or(Ok(()), |(game, ..)| finish(game, columns.squares.rows))
}
