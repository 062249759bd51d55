//! Players, and stopping their searches.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::{ptr, slice};

use uttt_bot::Analysis;
use uttt_bot::packages::{Model, NamedBot, Stop};

use crate::analysis::UtttAnalysis;
use crate::errors::{Failure, attempt, c_text, given, text};
use crate::game::UtttGame;

/// A player. It keeps its search from move to move within a game.
pub struct UtttBot {
    bot: NamedBot,
    warning: CString,
}

/// A flag that ends the searches which were given it. Any thread may raise it, before them or while they run.
pub struct UtttStop(Stop);

impl UtttBot {
    fn new(bot: NamedBot) -> Box<UtttBot> {
        let warning = bot.warning().map(|fault| c_text(&fault.to_string())).unwrap_or_default();
        Box::new(UtttBot { bot, warning })
    }
}

fn search(
    bot: Option<&mut UtttBot>,
    game: Option<&UtttGame>,
    stop: Option<&UtttStop>,
) -> Result<Analysis, Failure> {
    let UtttBot { bot, warning } = given(bot, "bot")?;
    let analysis = bot.analyze(&given(game, "game")?.0, stop.map_or(&Stop::default(), |stop| &stop.0))?;
    *warning = analysis.rules_clash.map(|clash| c_text(&clash.to_string())).unwrap_or_default();
    Ok(analysis)
}

/// A player that is named as on the command line: "champion@level=3", "mine.uttt@100ms", "jardinero".
///
/// `seed` decides its random choices.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uttt_bot_new(player: *const c_char, seed: u64) -> Option<Box<UtttBot>> {
    // Safety: the header asks for text that ends with a zero.
    attempt(|| Ok(UtttBot::new(NamedBot::new(given(unsafe { text(player) }?, "player")?, seed)?)))
}

/// The same for the `length` bytes of a model file, which it copies. Only what follows the @ of `player` counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uttt_bot_from_model(
    player: *const c_char,
    seed: u64,
    bytes: *const u8,
    length: usize,
) -> Option<Box<UtttBot>> {
    attempt(|| {
        // Safety: the header asks for text that ends with a zero.
        let player = given(unsafe { text(player) }?, "player")?;
        // Safety: and for so many bytes.
        let bytes = (!bytes.is_null()).then(|| unsafe { slice::from_raw_parts(bytes, length) });
        let model = Model::from_bytes(given(bytes, "bytes")?)?;
        Ok(UtttBot::new(NamedBot::with_model(player, Some(&model), seed)?))
    })
}

/// Frees a bot.
#[unsafe(no_mangle)]
pub extern "C" fn uttt_bot_free(bot: Option<Box<UtttBot>>) {
    drop(bot);
}

/// Its move in `game`, which must not be over. `stop` may be NULL. A search that is stopped gives its best move so far.
#[unsafe(no_mangle)]
pub extern "C" fn uttt_bot_choose(
    bot: Option<&mut UtttBot>,
    game: Option<&UtttGame>,
    stop: Option<&UtttStop>,
) -> i32 {
    attempt(|| search(bot, game, stop)).map_or(-1, |analysis| analysis.best_move.square() as i32)
}

/// The same with its reasons, which fill `analysis`.
#[unsafe(no_mangle)]
pub extern "C" fn uttt_bot_analyze(
    bot: Option<&mut UtttBot>,
    game: Option<&UtttGame>,
    stop: Option<&UtttStop>,
    analysis: Option<&mut MaybeUninit<UtttAnalysis>>,
) -> bool {
    attempt(|| Ok(given(analysis, "analysis")?.write((&search(bot, game, stop)?).into()))).is_some()
}

/// What its user should know, or "". The text lasts until its next search.
///
/// A new bot says if the book beside its model is passed over. After a search, it says if its model is for other rules.
#[unsafe(no_mangle)]
pub extern "C" fn uttt_bot_warning(bot: Option<&UtttBot>) -> *const c_char {
    attempt(|| Ok(given(bot, "bot")?.warning.as_ptr())).unwrap_or(ptr::null())
}

/// A flag that is not raised.
#[unsafe(no_mangle)]
pub extern "C" fn uttt_stop_new() -> Box<UtttStop> {
    Box::new(UtttStop(Stop::default()))
}

/// Raises a flag for good.
#[unsafe(no_mangle)]
pub extern "C" fn uttt_stop_raise(stop: Option<&UtttStop>) -> bool {
    attempt(|| given(stop, "stop")).inspect(|stop| stop.0.raise()).is_some()
}

/// Frees a flag that no search has any more.
#[unsafe(no_mangle)]
pub extern "C" fn uttt_stop_free(stop: Option<Box<UtttStop>>) {
    drop(stop);
}
