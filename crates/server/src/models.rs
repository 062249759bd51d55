//! The opponents that the command line names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use uttt_app::{Offer, Opponents};
use uttt_bot::player::{BotKind, Parts, Spec, SpecError};
use uttt_game::Rules;
use uttt_run::RunDir;
use uttt_run::rating::{Run, short_names};

use crate::WebError;

/// The built-in opponents, and `models`. A search may use up to `max_threads` threads.
pub(crate) fn opponents(models: &[Spec], max_threads: usize) -> Result<Opponents, WebError> {
    let unsuitable = "name runs, checkpoints or model files; the built-in opponents are always offered";
    let paths: Option<Vec<PathBuf>> = models.iter().map(|spec| spec.path().map(PathBuf::from)).collect();
    let paths = paths.ok_or_else(|| WebError::Unsuitable(unsuitable.into()))?;
    let mut opponents = Opponents::new(max_threads);
    let mut ids = HashSet::new();
    let mut runs = Vec::new();
    for ((spec, path), name) in models.iter().zip(&paths).zip(short_names(&paths)) {
        let parts = spec.parts().clone();
        opponents.check_model(&parts).map_err(WebError::Unsuitable)?;
        let id = Opponents::model_id(&name, &parts);
        if !ids.insert(id.clone()) {
            continue;
        }
        if !path.exists() {
            return Err(WebError::Missing(path.clone()));
        }
        if path.is_dir() {
            runs.push((id, path.clone(), parts));
        } else {
            let model = spec.model(Rules::Standard)?;
            let kind = BotKind::with_book(&model, spec.book(&model));
            parts.apply(kind.clone()).map_err(SpecError::from)?.check_book(false).map_err(SpecError::from)?;
            opponents.add(Offer::of_model(id.clone(), id, kind, parts));
        }
    }
    opponents
        .follow(move || runs.iter().flat_map(|(id, path, parts)| folder_offers(id, path, parts)).collect());
    Ok(opponents)
}

/// The offers of a run, or of each run in a sweep's directory.
fn folder_offers(id: &str, path: &Path, parts: &Parts) -> Vec<Offer> {
    let runs = Run::within(path);
    let offers = runs.iter().zip(Run::names(&runs)).flat_map(|(run, name)| {
        let id = if run == path { id.into() } else { format!("{id}/{name}") };
        run_offers(&id, &RunDir::new(run), parts)
    });
    offers.collect()
}

/// A run's best model, and each checkpoint that it has at this moment.
fn run_offers(id: &str, dir: &RunDir, parts: &Parts) -> Vec<Offer> {
    let group = format!("Run {id}");
    let rules = Run::saved_settings(dir).map(|settings| settings.rules);
    let offer = |id, name, path| Offer::of_file(id, name, &group, path, rules, parts.clone());
    let best = dir.best().is_file().then(|| offer(id.into(), format!("{id}, best"), dir.best()));
    let checkpoints = dir.checkpoints().into_iter().rev().map(|generation| {
        offer(
            format!("{id}:{generation}"),
            format!("{id}, generation {generation}"),
            dir.checkpoint(generation),
        )
    });
    best.into_iter().chain(checkpoints).collect()
}
