//! What a run tells its caller.

use uttt_run::Metrics;

/// News from a run in progress.
#[derive(Clone, Debug)]
pub enum TrainEvent<'a> {
    /// A game was played or labelled.
    Game,
    /// News from the matches of an evaluation, which are played beside the next generation's games.
    Match(uttt_arena::MatchEvent<'a>),
    /// A generation is done and saved.
    Generation(&'a Metrics),
    /// To end on time, the run now has this many generations.
    Length(u32),
    /// Something that the user should know.
    Note(&'a str),
}

pub(crate) type OnEvent<'a> = &'a (dyn Fn(TrainEvent<'_>) + Sync);
