//! What the user adds to self-play: data, openings and a teacher.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use uttt_arena::{OpeningList, Openings};
use uttt_bot::player::Spec;
use uttt_game::{Game, Rng};
use uttt_run::settings::{Settings, SettingsError};
use uttt_run::{Inputs, RunDir, RunError, Source, SourceError};
use uttt_search::Stop;
use uttt_selfplay::{Materials, Teacher};

use crate::TrainError;
use crate::dataset::Dataset;
use crate::games::GameQueue;

#[derive(Default)]
pub(crate) struct Supply {
    dataset: Option<Dataset>,
    /// Where self-play may start.
    openings: Vec<Game>,
    teacher: Option<Arc<Teacher>>,
}

fn load_teacher(settings: &Settings) -> Result<Option<Teacher>, SettingsError> {
    let load = |name: &String| {
        let player = name.parse::<Spec>().map_err(|fault| fault.to_string())?;
        let mut folders = player.path().into_iter().flat_map(|path| path.ancestors().take(3));
        if folders.any(|folder| RunDir::new(folder).is_in_use()) {
            return Err("its run is training, which would change it; export it to another folder".into());
        }
        Teacher::load(&player, settings.rules)
    };
    let teacher = Some(&settings.data.teacher).filter(|name| !name.is_empty()).map(load).transpose();
    teacher.map_err(|reason| SettingsError::new("the teacher", reason))
}

fn find_source(name: &str, run: &RunDir) -> Result<Source, SourceError> {
    let path = Path::new(name);
    if fs::canonicalize(path).is_ok_and(|path| fs::canonicalize(run.path()).is_ok_and(|own| own == path)) {
        return Err(SourceError::new(path, "a run cannot be its own data; give --run another directory"));
    }
    let source = Source::find(path)?;
    if source.is_changing {
        let reason =
            "it is still training, so this run could never resume; wait, or export its games as .npz";
        return Err(SourceError::new(path, reason));
    }
    Ok(source)
}

/// The sources and the teacher of the run in `dir`. These and its openings must be what its `inputs` know them to be.
pub(crate) fn find_inputs(
    settings: &Settings,
    dir: &RunDir,
    inputs: &mut Inputs,
) -> Result<(Vec<Source>, Option<Teacher>), RunError> {
    let teacher = load_teacher(settings)?;
    if let Some(fingerprint) = teacher.as_ref().and_then(Teacher::fingerprint) {
        inputs.confirm(&format!("the teacher {}", settings.data.teacher), fingerprint)?;
    }
    let mut confirmed = |name: &String| -> Result<Source, RunError> {
        let source = find_source(name, dir)?;
        inputs.confirm(name, source.checksum()?)?;
        Ok(source)
    };
    Some(&settings.selfplay.openings).filter(|name| !name.is_empty()).map(&mut confirmed).transpose()?;
    Ok((settings.data.sources.iter().map(confirmed).collect::<Result<_, _>>()?, teacher))
}

impl Supply {
    /// Reads and checks all that `settings` name, for the run in `dir`, which need not exist yet.
    pub(crate) fn load(
        settings: &Settings,
        dir: &RunDir,
        inputs: &mut Inputs,
        stop: &Stop,
        on_note: &dyn Fn(&str),
    ) -> Result<Supply, RunError> {
        let (sources, teacher) = find_inputs(settings, dir, inputs)?;
        if let Some(clash) = teacher.as_ref().and_then(|teacher| teacher.clash(settings.rules)) {
            on_note(&format!("the teacher: {clash}"));
        }
        let mut supply = Supply { teacher: teacher.map(Arc::new), ..Supply::default() };
        if !settings.selfplay.openings.is_empty() {
            let path = Path::new(&settings.selfplay.openings);
            supply.openings = Openings::starts(path, settings.rules)
                .map_err(|fault| SettingsError::new("selfplay.openings", fault.to_string()))?;
            if let Some(warning) =
                OpeningList::load(path, settings.rules.into()).ok().and_then(|list| list.warning())
            {
                on_note(&format!("selfplay.openings: {warning}"));
            }
        }
        if !sources.is_empty() {
            // The system's folder for temporary files may be in memory.
            let folder = dir.path().ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
            supply.dataset = Some(Dataset::read(&sources, settings, folder, stop, on_note)?);
        }
        Ok(supply)
    }

    /// The games in each generation.
    pub(crate) fn games(&self, settings: &Settings) -> u32 {
        settings.selfplay.games + self.dataset.as_ref().map_or(0, |dataset| dataset.share(settings))
    }

    /// The games of the data that are not held out, if there is data.
    pub(crate) fn data_games(&self) -> Option<usize> {
        self.dataset.as_ref().map(Dataset::len)
    }

    /// The games of `generation`: those that the model of `materials` plays, and then those from the data.
    pub(crate) fn queue(
        &self,
        settings: &Settings,
        generation: u32,
        mut materials: Materials,
    ) -> Result<GameQueue, TrainError> {
        let job = settings.job(generation);
        let mut rng = Rng::derive(settings.seed, &[u64::from_le_bytes(*b"openings"), generation.into()]);
        for number in job.games.clone().filter(|_| !self.openings.is_empty()) {
            if f64::from(rng.unit()) < settings.selfplay.openings_share {
                materials.openings.insert(number, self.openings[rng.below(self.openings.len())].clone());
            }
        }
        materials.teacher = self.teacher.clone();
        let data = self.dataset.as_ref().map(|dataset| dataset.games(settings, generation));
        Ok(GameQueue::new(job, materials, data.transpose().map_err(TrainError::Data)?.unwrap_or_default()))
    }

    /// The held-out games. A teacher labels no more of them than a generation has.
    pub(crate) fn held_out(&self, settings: &Settings, mut materials: Materials) -> GameQueue {
        let most = if self.teacher.is_some() { settings.data.games as usize } else { usize::MAX };
        let games = self.dataset.iter().flat_map(Dataset::held_out).take(most).cloned().collect();
        materials.teacher = self.teacher.clone();
        GameQueue::new(uttt_selfplay::Job { games: 0..0, ..settings.job(0) }, materials, games)
    }
}
