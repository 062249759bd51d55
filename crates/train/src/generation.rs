//! One generation's work, side by side.
//!
//! Generation g plays its games with the model of g − 1. Meanwhile the learner trains on the games up to g − 1,
//! and generation g − 1 is checked, evaluated and saved. None of the three looks at another, so the thread count changes nothing.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use rayon::ThreadPool;
use uttt_network::Network;
use uttt_run::settings::Settings;
use uttt_search::Stop;
use uttt_selfplay::{Materials, Remote, Shard, Watcher};

use crate::cpu::{CpuAccount, Longest, Stage};
use crate::event::OnEvent;
use crate::games::GameQueue;
use crate::learner::Learner;
use crate::recorder::{Recorder, Trained};
use crate::replay::{Replay, Samples};
use crate::supply::Supply;
use crate::timesheet::{Shared, Timesheet};
use crate::{TrainError, TrainEvent};

/// What every generation works with.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) supply: &'a Supply,
    pub(crate) pool: &'a ThreadPool,
    pub(crate) remote: Option<&'a dyn Remote>,
    pub(crate) cpu: &'a CpuAccount,
    pub(crate) stop: &'a Stop,
    pub(crate) on_event: OnEvent<'a>,
}

/// Work for the first to come, among threads that all run the same closure.
struct Duty<I, F, R> {
    waiting: Mutex<Option<(I, F)>>,
    result: Mutex<Option<R>>,
}

impl<I, F: FnOnce(I) -> R, R> Duty<I, F, R> {
    /// With no `input`, there is nothing to do.
    fn new(input: Option<I>, work: F) -> Duty<I, F, R> {
        Duty { waiting: Mutex::new(input.map(|input| (input, work))), result: Mutex::new(None) }
    }

    fn attend(&self) {
        let waiting = self.waiting.lock().expect("no holder panics").take();
        if let Some((input, work)) = waiting {
            let result = work(input);
            *self.result.lock().expect("no holder panics") = Some(result);
        }
    }

    fn into_result(self) -> Option<R> {
        self.result.into_inner().expect("no holder panics")
    }
}

impl Context<'_> {
    /// Plays the games of `queue`, here or remotely. Each of the pool's threads first calls `duties`.
    /// Returns when those are done too, with the games, unless `stop` came first, and the time that they took.
    fn play_beside(
        &self,
        queue: &GameQueue,
        stop: &Stop,
        duties: &(dyn Fn() + Sync),
    ) -> (Option<Shard>, Duration) {
        let Context { cpu, on_event, .. } = *self;
        // Threads turn to the games after their duties.
        let start = OnceLock::new();
        let last_game = Longest::default();
        let on_game = || {
            last_game.offer(start.get().map_or(Duration::ZERO, Instant::elapsed));
            on_event(TrainEvent::Game);
        };
        let is_local = self.remote.is_none();
        let remote_shard = self.pool.in_place_scope(|scope| {
            scope.spawn_broadcast(|_, _| {
                cpu.settle();
                duties();
                if is_local {
                    start.get_or_init(Instant::now);
                    queue.play(cpu, stop, &on_game);
                }
            });
            let watcher = Watcher { on_game: &on_game, on_note: &|note| on_event(TrainEvent::Note(note)) };
            self.remote.map(|remote| {
                start.get_or_init(Instant::now);
                remote.play(&queue.job, &queue.materials, stop, watcher)
            })
        });
        cpu.charge(Stage::SelfPlay);
        let shard = remote_shard.unwrap_or_else(|| queue.take_shard());
        (shard.map(|shard| queue.complete(shard)), last_game.get())
    }

    /// The games of `queue`, with nothing beside them and no word of each; `None` after a stop.
    pub(crate) fn play(&self, queue: &GameQueue) -> Option<Shard> {
        let on_event = &|event: TrainEvent<'_>| {
            if !matches!(event, TrainEvent::Game) {
                (self.on_event)(event);
            }
        };
        Context { on_event, ..*self }.play_beside(queue, self.stop, &|| {}).0
    }

    /// Records `previous`, and makes the generation after it; `None` after a stop. The new games join the replay window.
    pub(crate) fn next_generation(
        &self,
        previous: Option<Trained>,
        recorder: &mut Recorder,
        learner: &mut Learner,
        replay: &mut Replay,
    ) -> Result<Option<Trained>, TrainError> {
        let Context { settings, cpu, stop, on_event, .. } = *self;
        let mut timesheet = Timesheet::open(cpu);
        let generation = recorder.state.generation + 1 + u32::from(previous.is_some());
        let model = previous.as_ref().map_or(&recorder.state.model, |previous| &previous.learned.model);
        let network = previous
            .as_ref()
            .map_or_else(|| Arc::new(Network::new(model)), |previous| Arc::clone(&previous.network));
        let materials = Materials::with_network(model, network);
        let queue = timesheet.in_turn(Stage::Other, || self.supply.queue(settings, generation, materials))?;

        // Any failure ends the new generation's work, but the learner's does not end the recording.
        let abandon = &stop.child();
        let record =
            |previous| recorder.record(previous, cpu, stop, on_event).inspect_err(|_| abandon.raise());
        let mut learn = |replay: &Replay| {
            let start = Instant::now();
            queue.note_learner(0.0);
            let learned =
                learner.learn(replay, settings, generation, abandon, &|done| queue.note_learner(done));
            cpu.settle();
            learned.inspect_err(|_| abandon.raise()).map(|learned| Some((learned?, start.elapsed())))
        };
        // With no games yet, the learner has to wait for these.
        let has_seen_shard = replay.newest_len() == 0;
        let recording = Duty::new(previous, record);
        let learning = Duty::new((!has_seen_shard).then_some(&*replay), &mut learn);
        let (shard, playing) = self.play_beside(&queue, abandon, &|| {
            recording.attend();
            learning.attend();
        });
        recording.into_result().transpose()?;
        let learned = learning.into_result().transpose()?;
        let Some(shard) = shard else { return Ok(None) };

        timesheet.in_turn(Stage::Other, || {
            let samples = Samples::new(generation, &shard, settings.learner.value_blend as f32);
            replay.push(samples, settings.window(generation));
        });
        let learned = learned.map_or_else(|| self.pool.install(|| learn(replay)), Ok)?;
        let Some((learned, learning)) = learned.filter(|_| !stop.is_raised()) else { return Ok(None) };
        let network = timesheet.in_turn(Stage::SelfPlay, || Arc::new(Network::new(&learned.model)));
        let games_per_second = shard.games.len() as f64 / timesheet.seconds();
        let chain = learned.chain.max(queue.longest_game.get());
        let work = timesheet
            .close_making(self.pool, Shared { playing, learning, chain, by_workers: self.remote.is_some() });
        Ok(Some(Trained { shard, learned, network, has_seen_shard, games_per_second, work }))
    }
}
