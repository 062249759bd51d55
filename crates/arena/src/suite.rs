//! Test suites: positions with their exact values, to score a player on.

use uttt_game::{Game, Move, Rules, Verdict, parse_game, text};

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

/// Reads a table with the columns `moves` (or `position`), `value` and `best_moves`, in any order and among others.
/// Tabs, commas or semicolons may separate them.
pub fn parse_suite(text: &str, rules: Rules) -> Result<Vec<Problem>, String> {
    let mut lines = text::lines(text).filter(|(_, line)| text::words(line).next().is_some());
    let header = lines.next().map_or("", |(_, header)| header);
    let delimiter =
        [b'\t', b';'].into_iter().find(|delimiter| header.as_bytes().contains(delimiter)).unwrap_or(b',');
    let fields = |line: &str| {
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .delimiter(delimiter)
            .trim(csv::Trim::All)
            .from_reader(line.as_bytes());
        reader.records().next().and_then(Result::ok).unwrap_or_default()
    };
    let names: Vec<String> = fields(header)
        .iter()
        .map(|name| name.trim_matches('"').to_lowercase().replace([' ', '-'], "_"))
        .collect();
    let column = |name: &str| names.iter().position(|own| own == name);
    let moves = column("moves");
    let position = column("position");
    let (Some(_), Some(value), Some(best_moves)) =
        (moves.or(position), column("value"), column("best_moves"))
    else {
        return Err("its first line must name the columns moves (or position), value and best_moves".into());
    };

    // The lines as they were written, since trimming would drop an empty first column.
    let written: Vec<&str> = text.lines().collect();
    let shift = written
        .iter()
        .find(|line| line.trim() == header)
        .map_or(0, |line| fields(line).iter().take_while(|name| name.is_empty()).count());
    let shift = if delimiter == b'\t' { shift } else { 0 };
    let problem = |line: usize| -> Result<Problem, Box<dyn std::error::Error>> {
        let row = fields(written[line - 1]);
        let field = |column: usize| {
            row.get(column + shift).map(|field| field.trim_matches('"')).ok_or("it has too few columns")
        };
        let start = position.map(field).transpose()?.filter(|start| !start.is_empty());
        let game = parse_game(rules, start, moves.map_or(Ok(""), field)?)?;
        let best_moves: Vec<Move> =
            text::words(field(best_moves)?).map(str::parse).collect::<Result<_, _>>()?;
        for &mv in &best_moves {
            game.position()
                .try_play(mv)
                .map_err(|reason| format!("the best move {mv} is illegal: {reason}"))?;
        }
        if best_moves.is_empty() {
            Err("it has no best move".into())
        } else {
            Ok(Problem { line, game, value: field(value)?.parse()?, best_moves })
        }
    };
    let problems: Vec<Problem> = lines
        .map(|(line, _)| problem(line).map_err(|fault| format!("line {line}: {fault}")))
        .collect::<Result<_, _>>()?;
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
        assert!(read("e5,win,d4").unwrap_err().contains("columns"));
    }
}
