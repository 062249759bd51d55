//! The directory of a run that the user does not name.

use std::path::PathBuf;

use crate::settings::Settings;
use uttt_game::Rules;

use crate::{Request, RunDir, RunError, Start};

/// `dir` with `suffix` at the end of its name.
fn suffixed(dir: &RunDir, suffix: &str) -> RunDir {
    let mut path = dir.path().as_os_str().to_owned();
    path.push(suffix);
    RunDir::new(PathBuf::from(path))
}

/// What a directory's name says of rules and a seed that are not the defaults.
pub fn name_suffix(rules: Option<Rules>, seed: Option<u64>) -> String {
    let rules = rules.filter(|&rules| rules != Rules::Standard).map(|rules| format!("-{rules}"));
    let seed = seed.filter(|&seed| seed != 1).map(|seed| format!("-seed{seed}"));
    rules.into_iter().chain(seed).collect()
}

/// A number for all that makes a run what it is, apart from its length.
fn identity(Start { settings, checkpoint, .. }: &Start) -> u32 {
    let mut settings = settings.clone();
    settings.generations = Settings::baseline().generations;
    crc32c::crc32c(format!("{} {:?}", settings.signature(), checkpoint.init).as_bytes())
}

impl Request {
    /// This request, in the directory that it should have if `dir` is only the usual one for its preset.
    ///
    /// That is `dir`, unless the run there cannot take the request. Then it is a directory beside it,
    /// whose name follows from the settings, so the same command finds it again.
    #[must_use]
    pub fn placed(self) -> Request {
        // A request may be sound only on top of a run's saved settings.
        let Ok(fresh) = self.fresh_start() else { return self };
        let suffix = name_suffix(Some(fresh.settings.rules), Some(fresh.settings.seed));
        let is_named = self.dir.path().to_string_lossy().ends_with(&suffix);
        let named = suffixed(&self.dir, if is_named { "" } else { &suffix });
        let own = suffixed(&named, &format!("-{:08x}", identity(&fresh)));
        let at = |dir: &RunDir| Request { dir: dir.clone(), ..self.clone() };
        if own.is_run() {
            return at(&own);
        }
        let usual = [&self.dir, &named];
        let takes_it = |dir: &&RunDir| {
            let request = at(dir);
            dir.is_run()
                && request.has_same_origin()
                && !matches!(request.start(), Err(RunError::Conflict(_)))
        };
        let chosen = usual.into_iter().find(takes_it).or(usual.into_iter().find(|dir| !dir.is_run()));
        at(chosen.unwrap_or(&own))
    }
}
