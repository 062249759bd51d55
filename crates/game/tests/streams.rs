//! Files of records that are read one game at a time.

use std::io::{self, Read};

use uttt_game::{Game, Record, RecordError, Rng, Rules};

fn random_games(count: usize) -> Vec<Game> {
    let mut rng = Rng::new(1);
    let game = |_| {
        let mut game = Game::new(Rules::Standard);
        while let Some(mv) = rng.legal_move(game.position()) {
            game.play(mv).unwrap();
        }
        game
    };
    (0..count).map(game).collect()
}

fn read(source: impl Read) -> Vec<Result<Record, RecordError>> {
    Record::read_each(source, Rules::Standard.into()).collect()
}

fn last_fault(source: impl Read) -> String {
    read(source).pop().unwrap().unwrap_err().to_string()
}

#[test]
fn every_form_is_read_across_blocks_with_true_line_numbers() {
    // They fill more than the first MiB, which is read as one block.
    let games = random_games(7000);
    let forms: [fn(&Game) -> String; 4] = [
        |game| format!("{}\n", Record::new(game.clone())),
        |game| format!("[White \"a\"]\r\n\r\n{} *\r\n", game.notation()),
        |game| format!("{}\r", game.notation()),
        |game| {
            let moves = game.notation();
            format!("{}\n{}\n{}\n# the end\n", &moves[..15], &moves[15..30], &moves[30..])
        },
    ];
    for form in forms {
        let text = String::from_iter(games.iter().map(form));
        let records = read(text.as_bytes());
        assert!(records.iter().map(|record| &record.as_ref().unwrap().game).eq(&games));

        let bad_game = form(&games[0]).replace(&games[0].notation()[..5], "e5 e5");
        let alone = Record::parse_all(&bad_game.replace("\r\n", "\n"), Rules::Standard.into()).unwrap_err();
        let lines = uttt_files::text::tidy(&text).lines().count();
        let fault = last_fault([text.as_str(), &bad_game, &text].concat().as_bytes());
        assert_eq!(fault, alone.after_lines(lines).to_string());
    }
}

#[test]
fn a_file_in_utf_16_gives_the_same_records() {
    let text = "uttt-record: 1\r\nx: Zoë\r\nmoves: e5\u{a0}d4\r\n";
    let bytes = Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    let records = Record::parse_all(text, Rules::Standard.into()).unwrap();
    assert_eq!(read(&bytes[..]), [Ok(records[0].clone())]);
}

/// The same bytes for ever.
struct Endless(&'static str);

impl Read for Endless {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.as_bytes().read(buffer)
    }
}

#[test]
fn an_endless_file_gives_its_games_or_meets_a_limit() {
    let games = Record::read_each(Endless("uttt-record: 1\nmoves: e5\n"), Rules::Standard.into());
    assert_eq!(games.take(100_000).flatten().count(), 100_000);
    assert_eq!(
        last_fault(b"\n\n".chain(Endless("e5 "))),
        "line 3: this line is longer than the limit of 1 MiB"
    );
    for start in ["\nmoves: e5\n", "\ne5\n"] {
        let fault = last_fault(start.as_bytes().chain(Endless("{a long comment}\n")));
        assert_eq!(fault, "line 2: this record is longer than the limit of 1 MiB");
    }
}

#[test]
fn a_failed_read_is_the_last_item() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("the disk is gone"))
        }
    }
    assert_eq!(last_fault(b"e5 d4\ne5 e4\n".chain(Broken)), "line 3: the disk is gone");
}
