//! Game records as the openings of a gauntlet, and as the starts of self-play.

use uttt_arena::{OpeningList, Openings};
use uttt_game::{Game, Record, Rng, Rules, RulesChoice};

fn file(text: &str) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

fn load(text: &str, choice: RulesChoice) -> Result<OpeningList, String> {
    OpeningList::load(file(text).path(), choice).map_err(|fault| fault.to_string())
}

fn openings(text: &str) -> Result<Vec<String>, String> {
    Ok(load(text, Rules::Standard.into())?.games().map(|game| game.notation()).collect())
}

fn starts(text: &str) -> Result<Vec<String>, String> {
    let games = Openings::starts(file(text).path(), Rules::Standard).map_err(|fault| fault.to_string())?;
    assert!(games.iter().all(|game| game.position().rules() == Rules::Standard));
    Ok(games.iter().map(Game::notation).collect())
}

fn random_game(rules: Rules, seed: u64) -> Game {
    let mut rng = Rng::new(seed);
    let mut game = Game::new(rules);
    while let Some(mv) = rng.legal_move(game.position()) {
        game.play(mv).unwrap();
    }
    game
}

fn first_moves(game: &Game, count: usize) -> String {
    uttt_files::text::join(&game.moves()[..count])
}

#[test]
fn a_records_opening_is_what_was_imposed_or_an_unfinished_game_or_its_first_moves() {
    let game = random_game(Rules::Standard, 1);
    let record = |more: &str| format!("{}{more}\n", Record::new(game.clone()));
    let unfinished = |more: &str| format!("uttt-record: 1\nmoves: {}\n{more}\n", first_moves(&game, 9));
    let text = [
        record("opening-moves: 3"),
        unfinished(""),
        record("opening-moves: 0"),
        unfinished("result: x"),
        unfinished("opening-moves: 3"),
    ];
    assert_eq!(openings(&text.concat()).unwrap(), [3, 9, 6].map(|count| first_moves(&game, count)));

    let middle = game.positions().nth(20).unwrap();
    let set_up = format!("start: {middle}\nmoves: {}\nresult: o", game.moves()[20]);
    let list = load(&set_up, RulesChoice::default()).unwrap();
    assert_eq!(Vec::from_iter(list.games()), [Game::from_position(middle)]);
}

#[test]
fn the_lines_of_one_game_are_not_taken_for_openings() {
    let game = random_game(Rules::Standard, 2);
    let rows = Vec::from_iter(game.moves().iter().map(|mv| format!("{} {}\n", mv.row(), mv.column())));
    assert_eq!(openings(&rows.concat()).unwrap(), [first_moves(&game, 6)]);
    assert_eq!(openings(&rows[..15].concat()).unwrap(), [first_moves(&game, 15)]);
    assert!(openings(&(rows[..15].concat() + &rows[0])).unwrap_err().contains("move 16"));
    assert_eq!(openings(&format!("e5 d4\n{}", game.notation())).unwrap(), ["e5 d4", &first_moves(&game, 6)]);
    for text in ["1. e5 d4\n2. b2 f6", "[X \"First\"]\n\ne5 d4\nb2 f6 *", "moves: e5 d4\nb2 f6"] {
        assert_eq!(openings(text).unwrap(), ["e5 d4 b2 f6"], "{text}");
    }
    for text in ["e5 d4\nb2 f6", "1. e5 d4\n1. b2 f6", "e5 d4 # note: good\nb2 f6 {also: good}"] {
        assert_eq!(openings(text).unwrap(), ["e5 d4", "b2 f6"], "{text}");
    }
}

#[test]
fn records_decide_the_rules_unless_others_are_asked_for() {
    let decided_on_boards = (0..).map(|seed| random_game(Rules::Codingame, seed)).find(|game| {
        game.clone().with_rules(Rules::Standard).position().outcome() != game.position().outcome()
    });
    let text = Record::new(decided_on_boards.unwrap()).to_string();
    let rules_and_warning = |text: &str, choice| {
        let list = load(text, choice).unwrap();
        assert!(list.games().all(|game| game.position().rules() == list.rules()));
        (list.rules(), list.warning().is_some())
    };
    assert_eq!(rules_and_warning(&text, RulesChoice::default()), (Rules::Codingame, false));
    assert_eq!(rules_and_warning(&text, Rules::Standard.into()), (Rules::Standard, true));
    assert!(starts(&text).unwrap().len() > 40);
    let mixed = text + "uttt-record: 1\nrules: standard\nmoves: e5";
    assert_eq!(rules_and_warning(&mixed, RulesChoice::default()), (Rules::Standard, true));
    assert_eq!(rules_and_warning("moves: e5", Rules::Codingame.into()), (Rules::Codingame, false));
}

#[test]
fn self_play_starts_from_each_listed_opening_or_anywhere_along_a_record() {
    assert_eq!(starts("e5 d4\nb2\nE5, D4").unwrap(), ["e5 d4", "b2"]);
    let two = "uttt-record: 1\nmoves: e5 d4\nuttt-record: 1\nmoves: e5 e4\n";
    assert_eq!(starts(two).unwrap(), ["", "e5", "e5 d4", "e5 e4"]);
    let game = random_game(Rules::Standard, 3);
    let unfinished = Vec::from_iter((0..game.moves().len()).map(|count| first_moves(&game, count)));
    assert_eq!(starts(&Record::new(game).to_string()).unwrap(), unfinished);
    let replay = r#"[{"frames": [{"agentId": 0, "stdout": "4 4"}, {"agentId": 1, "stdout": "3 3"}]}]"#;
    assert_eq!(starts(replay).unwrap(), ["", "e5", "e5 d4"]);
}

#[test]
fn a_fault_is_named_with_its_line_or_game() {
    let second = |more: &str| format!("uttt-record: 1\nmoves: e5\nuttt-record: 1\n{more}");
    for read in [openings, starts] {
        assert!(read(&second("moves: e5 a1")).unwrap_err().contains("line 4: move 2"));
        assert!(read("e5\ne5 a1").unwrap_err().contains("line 2: move 2"));
        assert!(read("").unwrap_err().contains("there are none"));
    }
    assert!(
        openings(&second("moves: e5\nopening-moves: 2")).unwrap_err().contains("game 2: `opening-moves`")
    );
    let game = random_game(Rules::Standard, 1);
    let all_imposed = second(&format!("moves: {}\nopening-moves: {}", game.notation(), game.moves().len()));
    assert!(openings(&all_imposed).unwrap_err().contains("game 2: the game is already over"));
}
