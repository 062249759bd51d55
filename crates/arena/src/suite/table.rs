//! A suite as a table of text.

use std::fmt;

use csv::{ReaderBuilder, StringRecord, Trim};
use uttt_bot::player::champion_network;
use uttt_files::text;
use uttt_game::{Move, Position, Rules, RulesChoice, movetext};
use uttt_search::solver::Solver;
use uttt_search::{Alarm, Budget};

use super::{Problem, Suite};

/// The line of the first position in a suite that we write.
pub(super) const FIRST_ROW_LINE: usize = 3;
/// The most rows that may stand above the header.
const MAX_TITLE_ROWS: usize = 100;
/// Of a suite that states no rules, this many of the smallest positions are solved to see which it is for.
const TELLING_POSITIONS: usize = 100;
/// The solver's nodes for each of them, under each rule set.
const TELLING_NODES: u64 = 20_000;

/// Where each figure stands in a row.
struct Columns {
    moves: Option<usize>,
    position: Option<usize>,
    value: usize,
    best_moves: usize,
    rules: Option<usize>,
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
            rules: column("rules"),
        };
        columns.moves.or(columns.position).map(|_| columns)
    }

    fn problem(&self, line: usize, row: &StringRecord) -> Result<Problem, Box<dyn std::error::Error>> {
        let field = |column: usize| {
            row.get(column).map(|field| field.trim_matches('"')).ok_or("it has too few columns")
        };
        let start = self.position.map(field).transpose()?.filter(|start| !start.is_empty());
        let game = RulesChoice::from(Rules::Standard).read_game(start, self.moves.map_or(Ok(""), field)?)?;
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

/// The rules that a line such as `# rules: standard` states, in any cell of a row.
fn stated_rules(line: &str) -> Option<Result<Rules, String>> {
    let line = line.to_lowercase().replace(['#', '|'], " ").replace([':', '='], " : ");
    let ["rules", ":", name] = Vec::from_iter(text::words(&line))[..] else { return None };
    Some(name.parse())
}

/// The rules that the values of some small positions hold under, where the other rules give another value.
fn rules_by_solving(problems: &[Problem]) -> Option<Rules> {
    let mut smallest = Vec::from_iter(problems);
    smallest.sort_by_key(|problem| problem.game.position().open_cells());
    let mut solver = Solver::new(1 << 20, &champion_network(Rules::Standard), 1)?;
    let no_alarm = Alarm::start(&Budget::default(), &Position::new(Rules::Standard));
    smallest.into_iter().take(TELLING_POSITIONS).find_map(|problem| {
        let [standard, codingame] = Rules::ALL.map(|rules| {
            solver.value(problem.game.clone().with_rules(rules).position(), TELLING_NODES, &no_alarm).0
        });
        match (standard? == problem.value, codingame? == problem.value) {
            (true, false) => Some(Rules::Standard),
            (false, true) => Some(Rules::Codingame),
            _ => None,
        }
    })
}

/// Reads a table with the columns `moves` (or `position`), `value` and `best_moves`, in any order and among others.
/// Its separator is whichever of a tab, a semicolon, a comma and a bar gives such a header.
///
/// It may state its rules above the header or in a column. Its answers hold for no others, so a `choice` of those is refused.
pub fn parse_suite(text: &str, choice: RulesChoice) -> Result<Suite, String> {
    let table = b"\t;,|".iter().find_map(|&delimiter| {
        let mut rows = rows(text, delimiter);
        let columns = rows.by_ref().take(MAX_TITLE_ROWS).find_map(|(_, row)| Columns::find(&row))?;
        Some((columns, rows))
    });
    let (columns, rows) =
        table.ok_or("a row near its top must name the columns moves (or position), value and best_moves")?;
    let mut own = text.lines().take(MAX_TITLE_ROWS).find_map(stated_rules).transpose()?;
    let mut problems = Vec::new();
    for (line, row) in rows {
        problems.push(columns.problem(line, &row).map_err(|fault| format!("line {line}: {fault}"))?);
        if let Some(name) = columns.rules.and_then(|column| row.get(column)).filter(|name| !name.is_empty()) {
            let rules = name.parse().map_err(|fault| format!("line {line}: {fault}"))?;
            if *own.get_or_insert(rules) != rules {
                return Err(format!(
                    "line {line}: it has other rules than the lines above; make a suite for each"
                ));
            }
        }
    }
    if problems.is_empty() {
        return Err("it has no positions".into());
    }
    let own = own.or_else(|| rules_by_solving(&problems));
    let rules = choice.decide(own);
    if let Some(own) = own.filter(|&own| own != rules) {
        return Err(format!("its answers are for {own} rules, and not for {rules} rules; leave out --rules"));
    }
    let problems =
        problems.into_iter().map(|problem| Problem { game: problem.game.with_rules(rules), ..problem });
    Ok(Suite { rules, problems: problems.collect() })
}

impl fmt::Display for Suite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let has_starts = self.problems.iter().any(|problem| problem.game.start().ply() > 0);
        let last_column = if has_starts { "\tposition" } else { "" };
        writeln!(f, "# rules: {}\nmoves\tvalue\tbest_moves{last_column}", self.rules)?;
        for Problem { game, value, best_moves, .. } in &self.problems {
            write!(f, "{}\t{value}\t{}", game.notation(), text::join(best_moves))?;
            if has_starts {
                write!(f, "\t{}", game.start())?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suite_reads_the_same_from_a_spreadsheet() {
        let read = |text: &str| parse_suite(text, RulesChoice::default()).map(|suite| suite.problems);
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

    #[test]
    fn a_suite_of_set_up_positions_is_written_with_them() {
        let text =
            "# rules: codingame\nmoves\tvalue\tbest_moves\tposition\n\tdraw\tg1\t9/9/9/5x3/9/9/9/9/9 o 2\n";
        assert_eq!(parse_suite(text, RulesChoice::default()).unwrap().to_string(), text);
    }
}
