//! Loads a model and gets a move:
//!
//! ```sh
//! cargo run --release --package uttt-bot --example best_move -- models/champion.uttt "e5 d4"
//! ```

use uttt_bot::{Bot, Game, Limit, Rules};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let mut bot = args.next().map_or_else(|| Ok(Bot::champion(Rules::Standard)), Bot::load)?;
    let game = Game::parse(Rules::Standard, &args.next().unwrap_or_default())?;
    let analysis = bot.analyze(game.position(), Limit::Nodes(800)).ok_or("the game is over")?;
    println!("{}", analysis.best_move);
    Ok(())
}
