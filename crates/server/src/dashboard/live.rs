//! The Training page, which follows runs as they train, appear and are deleted.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::Mutex;

use maud::{Markup, html};
use uttt_run::RunDir;
use uttt_run::rating::{Comparison, RatingError, Run};

use super::style::key;
use super::{Axis, content};

pub(crate) struct Dashboard {
    /// Runs, and sweeps' directories.
    paths: Vec<PathBuf>,
    /// Every run that has been seen in them. Its place here decides its colour.
    seen: Mutex<Vec<PathBuf>>,
    /// Held while charts are drawn, so that many viewers cannot take all the threads that wait for the disk.
    pub(crate) drawing: tokio::sync::Mutex<()>,
}

struct Followed {
    name: String,
    dir: RunDir,
    is_deleted: bool,
}

impl Dashboard {
    pub(crate) fn new(paths: &[PathBuf]) -> Result<Dashboard, RatingError> {
        let seen = Run::find(paths)?.into_iter().map(|(_, dir)| dir.path().into()).collect();
        Ok(Dashboard { paths: paths.into(), seen: Mutex::new(seen), drawing: Default::default() })
    }

    fn runs(&self) -> Vec<Followed> {
        let mut seen = self.seen.lock().expect("no holder panics");
        let is_same = |a: &PathBuf, b: &PathBuf| a.canonicalize().ok() == b.canonicalize().ok();
        for path in self.paths.iter().flat_map(|path| Run::within(path)) {
            if seen.len() < Run::MAX_COMPARED
                && !seen.contains(&path)
                && !seen.iter().any(|known| is_same(known, &path))
            {
                seen.push(path);
            }
        }
        let follow = |(name, path): (String, &PathBuf)| Followed {
            name,
            dir: RunDir::new(path),
            is_deleted: !Run::within(path).contains(path),
        };
        Run::names(&seen).into_iter().zip(&*seen).map(follow).collect()
    }

    /// The page's part that does not change. Its script fills in the rest.
    pub(crate) fn frame(&self) -> Markup {
        html! {
            @if self.paths.is_empty() {
                section.card.narrow {
                    h1 { "Training" }
                    p { "This server has no runs to show. Start one, and name it when you start the server:" }
                    pre { code { "uttt train --run runs/mine\nuttt serve runs/mine" } }
                    p { "Its charts appear here while it trains, and its checkpoints become opponents." }
                }
            } @else {
                div.heading { h1 { "Training" } (Axis::choice()) }
                div #charts {}
            }
        }
    }

    /// Text that changes whenever the charts would.
    pub(crate) fn stamp(&self, hidden: &[&str], axis: Axis) -> String {
        let mut hasher = DefaultHasher::new();
        (hidden, axis).hash(&mut hasher);
        for Followed { name, dir, is_deleted } in self.runs() {
            let files = [dir.metrics(), dir.config(), dir.links()]
                .map(|path| path.metadata().ok().map(|file| (file.len(), file.modified().ok())));
            (name, files, dir.is_in_use(), is_deleted).hash(&mut hasher);
        }
        hasher.finish().to_string()
    }

    /// The list of the runs, and the tables and charts of those whose names are not `hidden`.
    pub(crate) fn charts(&self, hidden: &[&str], axis: Axis) -> Result<Markup, RatingError> {
        let runs = self.runs();
        let is_shown =
            |run: &Followed| !run.is_deleted && (runs.len() == 1 || !hidden.contains(&run.name.as_str()));
        let numbers = Vec::from_iter((0..runs.len()).filter(|&number| is_shown(&runs[number])));
        let shown = numbers.iter().map(|&number| Run::read(&runs[number].name, &runs[number].dir));
        let comparison = Comparison::new(shown.collect::<Result<_, _>>()?);
        Ok(html! {
            fieldset #runs hidden[runs.len() < 2] {
                legend.unseen { "Runs to show" }
                @for (number, run) in runs.iter().enumerate().filter(|(_, run)| !run.is_deleted) {
                    label { input type="checkbox" value=(run.name) checked[is_shown(run)]; (key(number)) bdi { (run.name) } }
                }
            }
            div role="status" {
                @for run in runs.iter().filter(|run| run.is_deleted) {
                    p.warning { strong { "The run " bdi { (run.name) } " has been deleted." } }
                }
            }
            @if !numbers.is_empty() { (content(&comparison, &numbers, &[axis])) }
        })
    }
}
