//! Test suites: positions with their exact values, to score a player on.

use csv::{ReaderBuilder, StringRecord, Trim};
use uttt_game::{Game, Move, Rules, Verdict, movetext, parse_game};

/// A position with its solution.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// Its line in the file.
    pub line: usize,
    /// The position, which is not over.
    pub game: Game,
    /// The exact value for the side to move.
    pub value: Verdict,
    /// Every move that keeps it.
    pub best_moves: Vec<Move>,
}

/// The most rows that may stand above the header.
const MAX_TITLE_ROWS: usize = 100;

/// Where each figure stands in a row.
struct Columns {
    moves: Option<usize>,
    position: Option<usize>,
    value: usize,
    best_moves: usize,
}

impl Columns {
    /// `None` if `row` is not the header.
    fn find(row: &StringRecord) -> Option<Columns> {
        let column = |name: &str| {
            row.iter().position(|own| own.trim_matches('"').to_lowercase().replace([' ', '-'], "_") == name)
        };
        let columns = Columns {
            moves: column("moves"),
            position: column("position"),
            value: column("value")?,
            best_moves: column("best_moves")?,
        };
        columns.moves.or(columns.position).map(|_| columns)
    }

    fn problem(
        &self,
        line: usize,
        row: &StringRecord,
        rules: Rules,
    ) -> Result<Problem, Box<dyn std::error::Error>> {
        let field = |column: usize| {
            row.get(column).map(|field| field.trim_matches('"')).ok_or("it has too few columns")
        };
        let start = self.position.map(field).transpose()?.filter(|start| !start.is_empty());
        let game = parse_game(rules, start, self.moves.map_or(Ok(""), field)?)?;
        let best_moves: Vec<Move> =
            movetext::parse(field(self.best_moves)?).into_iter().collect::<Result<_, _>>()?;
        for &mv in &best_moves {
            game.position()
                .try_play(mv)
                .map_err(|reason| format!("the best move {mv} is illegal: {reason}"))?;
        }
        if best_moves.is_empty() {
            return Err("it has no best move".into());
        }
        Ok(Problem { line, game, value: field(self.value)?.parse()?, best_moves })
    }
}

/// The rows of a table that say something, each with the line that it starts on.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let reader = ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .trim(Trim::All)
        .from_reader(text.as_bytes());
    // Text in memory, in rows of any length, gives no errors.
    reader.into_records().flatten().filter_map(|row| {
        let first = row.iter().find(|field| !field.is_empty())?;
        // A row's position is the end of the one before it.
        let before = row.position()?;
        let blank_lines = text.bytes().skip(before.byte() as usize).take_while(|&byte| byte == b'\n').count();
        let line = before.line() as usize + blank_lines;
        (!first.starts_with('#')).then_some((line, row))
    })
}

/// Reads a table with the columns `moves` (or `position`), `value` and `best_moves`, in any order and among others.
/// Its separator is whichever of a tab, a semicolon, a comma and a bar gives such a header.
pub fn parse_suite(text: &str, rules: Rules) -> Result<Vec<Problem>, String> {
    let table = b"\t;,|".iter().find_map(|&delimiter| {
        let mut rows = rows(text, delimiter);
        let columns = rows.by_ref().take(MAX_TITLE_ROWS).find_map(|(_, row)| Columns::find(&row))?;
        Some((columns, rows))
    });
    let (columns, rows) =
        table.ok_or("a row near its top must name the columns moves (or position), value and best_moves")?;
    let problem =
        |(line, row)| columns.problem(line, &row, rules).map_err(|fault| format!("line {line}: {fault}"));
    let problems: Vec<Problem> = rows.map(problem).collect::<Result<_, _>>()?;
    if problems.is_empty() { Err("it has no positions".into()) } else { Ok(problems) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suite_reads_the_same_from_a_spreadsheet() {
        let read = |text: &str| parse_suite(text, Rules::Standard);
        let clean = read("moves\topen_cells\tvalue\tbest_moves\ne5 d4\t79\tdraw\ta1 b2\n").unwrap();
        assert_eq!(read("Value, Best Moves,Moves\nDRAW,\"A1, B2\",E5 D4\n,,\n").unwrap(), clean);
        assert_eq!(read("moves;value;best_moves\ne5 d4;draw;a1 b2").unwrap(), clean);
        assert!(
            read("moves,value,best_moves\n\ne5,win,a1")
                .unwrap_err()
                .starts_with("line 3: the best move a1 is illegal")
        );
        let titled = "sep=;\nEndgames to try;;;\n;;;\n;moves;value;best_moves;note\n;e5 d4;draw;a1 b2;\"a note\non two lines\"\n;e5;win;d4;";
        let problems = read(titled).unwrap();
        assert_eq!(problems[0], Problem { line: 5, ..clean[0].clone() });
        assert_eq!((problems.len(), problems[1].line), (2, 7));
        assert!(read("e5,win,d4").unwrap_err().contains("columns"));
    }
}
