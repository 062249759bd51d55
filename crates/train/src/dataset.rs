//! The games of `--data`, read once and kept in a nameless file. Memory holds eight bytes for each.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use uttt_files::text::{join, printable};
use uttt_game::{Rng, RulesChoice};
use uttt_run::settings::Settings;
use uttt_run::{RunError, Source, SourceError};
use uttt_search::Stop;
use uttt_selfplay::{Spool, TrainingGame};

/// The most games in all sources together.
const MAX_GAMES: usize = 50_000_000;
/// The most held-out games that are looked at.
const MAX_HELD_OUT: usize = 1000;
/// A pass over the games takes at least this many generations, so that a few games do not crowd out self-play.
const MIN_GENERATIONS_A_PASS: usize = 10;

pub(crate) struct Dataset {
    spool: Spool,
    /// Where the games to learn from start, in a shuffled order.
    offsets: Vec<u64>,
    /// The held-out games with the lowest hashes, which is a fair sample of all the sources.
    held_out: BTreeMap<u32, TrainingGame>,
}

/// It decides whether a game is held out. So that depends on neither the seed nor the form that the game came in.
fn hash(game: &TrainingGame) -> u32 {
    crc32fast::hash(format!("{} {}", game.opening.position(), join(game.moves())).as_bytes())
}

fn scratch_fault(folder: &Path) -> impl Fn(io::Error) -> RunError {
    |fault| RunError::Write { path: folder.into(), fault }
}

impl Dataset {
    /// Reads and checks every game of `sources`. The file is made in `folder`.
    pub(crate) fn read(
        sources: &[Source],
        settings: &Settings,
        folder: &Path,
        stop: &Stop,
        on_note: &dyn Fn(&str),
    ) -> Result<Dataset, RunError> {
        let Settings { rules, data, .. } = settings;
        let has_teacher = !data.teacher.is_empty();
        let mut spool = Spool::new(tempfile::tempfile_in(folder).map_err(scratch_fault(folder))?);
        let mut offsets = Vec::new();
        let mut held_out = BTreeMap::new();
        for source in sources {
            let mut usable = 0;
            let mut unfinished = 0;
            source.read(RulesChoice::new(None, [*rules]), &mut |mut game| {
                if stop.is_raised() {
                    return Err("stopped while reading".into());
                }
                if game.rules() != *rules && !has_teacher {
                    let own = game.rules();
                    return Err(format!(
                        "it has {own} rules, and the run has {rules}; give --rules {own}, or a --teacher to label it again"
                    ));
                }
                if game.rules() != *rules {
                    game = game.with_rules(*rules);
                }
                if !game.has_values() && !has_teacher {
                    unfinished += 1;
                    return Ok(());
                }
                usable += 1;
                let hash = hash(&game);
                if f64::from(hash) < data.held_out * f64::from(u32::MAX) {
                    held_out.insert(hash, game);
                    if held_out.len() > MAX_HELD_OUT {
                        held_out.pop_last();
                    }
                    return Ok(());
                }
                if offsets.len() == MAX_GAMES {
                    return Err(format!("the data may have at most {MAX_GAMES} games"));
                }
                offsets.push(spool.add(game).map_err(|fault| scratch_fault(folder)(fault).to_string())?);
                Ok(())
            })?;
            let left_out = format!("{unfinished} game(s) have no result, and need a --teacher");
            match (usable, unfinished) {
                (0, 0) => {
                    return Err(
                        SourceError::new(source.path(), "it has no game with a move to learn from").into()
                    );
                }
                (0, _) => return Err(SourceError::new(source.path(), format!("all its {left_out}")).into()),
                (_, 0) => {}
                _ => on_note(&format!(
                    "{}: {left_out}; going on without them",
                    printable(&source.path().to_string_lossy())
                )),
            }
        }
        if offsets.is_empty() {
            let reason = "every game of the data is held out; give more, or --set data.held_out=0";
            return Err(SourceError::new(sources[0].path(), reason).into());
        }
        Rng::derive(settings.seed, &[u64::from_le_bytes(*b"dataset.")]).shuffle(&mut offsets);
        Ok(Dataset { spool, offsets, held_out })
    }

    /// The number of games to learn from.
    pub(crate) fn len(&self) -> usize {
        self.offsets.len()
    }

    /// The games that each generation takes.
    pub(crate) fn share(&self, settings: &Settings) -> u32 {
        settings.data.games.min(self.len().div_ceil(MIN_GENERATIONS_A_PASS) as u32)
    }

    /// The held-out games that are looked at.
    pub(crate) fn held_out(&self) -> impl Iterator<Item = &TrainingGame> {
        self.held_out.values()
    }

    /// The games of `generation`. They go on where the last one's ended, round and round.
    pub(crate) fn games(&self, settings: &Settings, generation: u32) -> io::Result<Vec<TrainingGame>> {
        let count = self.share(settings) as usize;
        let first = (generation as usize - 1) * count;
        (first..first + count).map(|place| self.spool.get(self.offsets[place % self.len()])).collect()
    }
}
