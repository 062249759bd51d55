//! The classic bots are the rating scale. If a test here fails, undo the change, and add a new bot instead.

use uttt_bot::classic::{Classic, ClassicBot};
use uttt_files::text::join;
use uttt_game::{Game, Rules};
use uttt_search::{Analysis, Budget, Limit, Stop};

fn analyze(bot: &mut ClassicBot, game: &Game, limit: Limit) -> Option<Analysis> {
    bot.search(game.position(), &Budget::new(limit, &Stop::default()), &mut |_| {})
}

#[test]
fn each_bot_plays_its_pinned_games() {
    let mut games = String::new();
    for rules in [Rules::Standard, Rules::Codingame] {
        for classic in Classic::ALL {
            let mut bot = ClassicBot::new(classic, 7);
            let mut game = Game::new(rules);
            while let Some(analysis) = analyze(&mut bot, &game, classic.default_limit()) {
                game.play(analysis.best_move).unwrap();
            }
            games += &format!("{classic}\t{rules}\t{}\n", game.notation());
        }
    }
    assert_eq!(games, include_str!("data/games.tsv"));
}

#[test]
fn each_search_reports_its_pinned_findings() {
    for row in include_str!("data/searches.tsv").lines().skip(1) {
        let [name, limit, rules, moves, expected] = row.splitn(5, '\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let classic = Classic::ALL.into_iter().find(|classic| classic.name() == name).unwrap();
        let game = Game::parse(rules.parse().unwrap(), moves).unwrap();
        let found = analyze(&mut ClassicBot::new(classic, 1), &game, limit.parse().unwrap()).unwrap();
        let proof = found.proof.map_or("-".into(), |proof| proof.to_string());
        let found = format!("{}\t{}\t{proof}\t{}", found.nodes, found.depth, join(found.main_line()));
        assert_eq!(found, expected, "{row}");
    }
}
