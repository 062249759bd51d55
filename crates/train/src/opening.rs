//! Opening a run: everything is found sound before anything is written.

use std::time::Instant;

use uttt_run::{Inputs, Request, RunError, RunWriter, Start};
use uttt_search::Stop;

use crate::cpu::CpuAccount;
use crate::evaluation::Matches;
use crate::pacer::Pacer;
use crate::recorder::Recorder;
use crate::supply::{Supply, find_inputs};
use crate::{Device, TrainError, Trainer, starting_rate, time_plan};

/// What a run works with. None of it is saved, and on the CPU none of it changes what given settings make.
#[derive(Clone, Copy, Debug)]
pub struct Hardware {
    /// The threads for self-play, the learner and evaluation.
    pub threads: usize,
    /// Where the learner runs.
    pub device: Device,
}

/// What a request found.
pub enum Opened {
    /// A run with nothing left to do.
    Finished(Box<Start>),
    /// A run to go on with.
    Unfinished(Box<Trainer>),
}

/// What the run has noted of its inputs so far. A fork begins with its parent's.
fn known_inputs(request: &Request, start: &Start) -> Result<Inputs, RunError> {
    let inherited = match &start.parent {
        Some(parent) => parent.run().inputs()?,
        None if start.stated.is_some() => Inputs::default(),
        None => return request.dir.inputs(),
    };
    Ok(Inputs { time: request.time, ..inherited })
}

/// Makes the run's files agree with `start`.
fn mend(writer: &RunWriter, Start { settings, checkpoint, parent, .. }: &Start) -> Result<(), RunError> {
    if let Some(parent) = parent {
        writer.inherit(parent, settings, checkpoint)?;
    }
    writer.save_config(&settings.to_toml())?;
    if checkpoint.generation == 0 {
        writer.save_checkpoint(checkpoint)?;
    }
    writer.prune_rated_models(|generation| generation <= checkpoint.generation)?;
    let last = writer.rewind_metrics(checkpoint.generation)?;
    if checkpoint.generation > 0 { writer.save_best(checkpoint, last.as_ref()) } else { Ok(()) }
}

impl Trainer {
    /// Starts or reopens the run of `request`. Nothing is written until the whole request is found sound.
    pub fn open(
        request: &Request,
        Hardware { threads, device }: Hardware,
        stop: &Stop,
        on_note: &dyn Fn(&str),
    ) -> Result<Opened, TrainError> {
        let opened_at = Instant::now();
        let dir = &request.dir;
        let early_lock = dir.is_run().then(|| RunWriter::lock(dir.clone()));
        if let Some(Err(locked @ RunError::Locked(_))) = early_lock {
            return Err(locked.into());
        }
        let mut start = request.start()?;
        let mut inputs = known_inputs(request, &start)?;
        let is_finished = start.checkpoint.generation >= start.settings.generations;
        if is_finished && start.parent.is_none() {
            // A command that only names the run needs its inputs no more.
            if request.config.is_some() || !request.assignments.is_empty() {
                find_inputs(&start.settings, dir, &mut inputs)?;
            }
            start.notes.iter().for_each(|note| on_note(note));
            // Its results can be read wherever it lies, even if its files cannot be mended there.
            if let Some(Ok(writer)) = early_lock {
                let _ = mend(&writer, &start);
            }
            return Ok(Opened::Finished(Box::new(start)));
        }

        let supply = Supply::load(&start.settings, dir, &mut inputs, stop, on_note)
            .map_err(|fault| if stop.is_raised() { TrainError::Stopped } else { fault.into() })?;
        let gpu = device.open()?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        if let Some(stated) = start.stated.clone() {
            if let Some(time) = request.time {
                start = pool.install(|| time_plan::plan(request, start, &stated, &supply, time, stop))?;
            }
            if !request.init.is_empty() && !stated.sets("learner.learning_rate") {
                start.settings.learner.learning_rate =
                    starting_rate::choose(&start.checkpoint.model, threads, stop)?;
            }
            start.checkpoint.settings = start.settings.to_toml();
        }
        let matches = Matches::new(&start.settings, threads, stop)?;

        let writer = early_lock.unwrap_or_else(|| RunWriter::lock(dir.clone()))?;
        start.notes.iter().for_each(|note| on_note(note));
        writer.save_inputs(&inputs)?;
        mend(&writer, &start)?;
        if is_finished {
            return Ok(Opened::Finished(Box::new(start)));
        }
        let Start { settings, checkpoint, .. } = start;
        let is_paced = !time_plan::keeps_length(&request.stated()?);
        Ok(Opened::Unfinished(Box::new(Trainer {
            recorder: Recorder::new(&settings, writer, checkpoint, matches)?,
            settings,
            supply,
            pacer: request.time.filter(|_| is_paced).map(Pacer::new),
            opened_at,
            gpu,
            cpu: CpuAccount::open(),
            pool,
            stop: stop.clone(),
        })))
    }
}
