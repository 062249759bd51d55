//! The runs of a sweep, and where each is kept.

use std::path::PathBuf;
use std::str::FromStr;

use toml::Value;
use uttt_files::text::excerpt;
use uttt_game::Rules;
use uttt_run::settings::{Settings, SettingsError, normalise, split_values};
use uttt_run::{Request, RunDir, RunError};

/// The most runs of one sweep.
const MAX_RUNS: usize = 256;

/// A setting, and the values to try for it.
#[derive(Clone, Debug)]
pub struct Variation {
    key: String,
    values: Vec<String>,
}

impl FromStr for Variation {
    type Err = String;

    /// Reads `KEY=A,B,…`.
    fn from_str(text: &str) -> Result<Variation, String> {
        let (key, values) = text.split_once('=').unwrap_or((text, ""));
        let values = split_values(values);
        match normalise(key).as_str() {
            _ if values.is_empty() => Err(format!("{} is not KEY=A,B", excerpt(text))),
            "seed" => Err("every combination gets the same seeds; say how many with --seeds".into()),
            "rules" => {
                Err("models for different rules cannot be rated against each other; make a sweep for each"
                    .into())
            }
            key => Ok(Variation { key: key.into(), values }),
        }
    }
}

/// One run of a sweep.
pub(super) struct Trial {
    /// The name of its directory.
    pub(super) name: String,
    pub(super) request: Request,
    /// The place of its combination.
    pub(super) row: usize,
}

/// A sweep whose settings are all sound. Nothing is written yet.
pub struct Plan {
    pub(super) dir: PathBuf,
    pub(super) rules: Rules,
    /// Each combination, as the varied keys with their values.
    pub(super) combinations: Vec<Vec<(String, Value)>>,
    /// The first seed of every combination comes before any second one.
    pub(super) trials: Vec<Trial>,
    /// The generations of all its runs together.
    pub generations: u64,
    /// The simulations that the first combination is evaluated at.
    pub simulations: u32,
}

fn usage(reason: String) -> RunError {
    SettingsError::usage(reason).into()
}

/// A name that shows the varied values, and that changes with any setting. So a changed sweep never takes an old run for its own.
fn name(combination: &[(String, Value)], settings: &Settings) -> String {
    let words =
        combination.iter().map(|(key, value)| format!("{}-{value}-", key.rsplit('.').next().unwrap_or(key)));
    let is_safe = |symbol: &char| symbol.is_ascii_alphanumeric() || matches!(symbol, '-' | '_' | '.');
    let shown: String = words.collect::<String>().chars().filter(is_safe).take(100).collect();
    format!("{shown}seed{}-{:08x}", settings.seed, crc32fast::hash(settings.signature().as_bytes()))
}

impl Plan {
    /// The sweep in `base.dir` over `variations` of `base`. Its seeds count up from that of `base`.
    pub fn new(base: &Request, variations: &[Variation], seeds: u32) -> Result<Plan, RunError> {
        let runs = variations
            .iter()
            .fold(seeds as usize, |runs, variation| runs.saturating_mul(variation.values.len()));
        if !(2..=MAX_RUNS).contains(&runs) {
            return Err(usage(format!(
                "a sweep has from 2 to {MAX_RUNS} runs, and these values and seeds make {runs}"
            )));
        }
        let mut assignments = vec![base.assignments.clone()];
        for (place, Variation { key, values }) in variations.iter().enumerate() {
            if variations[..place].iter().any(|earlier| earlier.key == *key) {
                return Err(usage(format!(
                    "{} is varied twice; list all its values in one --vary",
                    excerpt(key)
                )));
            }
            let extend = |before: Vec<String>| {
                values.iter().map(move |value| [&before[..], &[format!("{key}={value}")]].concat())
            };
            assignments = assignments.into_iter().flat_map(extend).collect();
        }

        let mut rows: Vec<(Request, Settings)> = Vec::new();
        for assignments in assignments {
            let request = Request { assignments, ..base.clone() };
            let settings = request.fresh_start()?.settings;
            // The same value may be written twice, as 0.01 and 1e-2.
            if rows.iter().all(|(_, earlier)| *earlier != settings) {
                rows.push((request, settings));
            }
        }
        let varied = |settings: &Settings| -> Vec<(String, Value)> {
            let entries = settings.entries();
            variations
                .iter()
                .filter_map(|variation| entries.iter().find(|(key, _)| *key == variation.key).cloned())
                .collect()
        };
        let combinations: Vec<_> = rows.iter().map(|(_, settings)| varied(settings)).collect();
        let mut trials = Vec::new();
        for offset in 0..u64::from(seeds) {
            for (row, (request, settings)) in rows.iter().enumerate() {
                let mut request = request.clone();
                request.assignments.push(format!("seed={}", settings.seed + offset));
                let name = name(&combinations[row], &request.fresh_start()?.settings);
                request.dir = RunDir::new(base.dir.path().join(&name));
                if !request.has_same_origin() {
                    let reason = "its runs started from another model than this sweep's; give the same --init, or another --out";
                    return Err(SettingsError::new(&base.dir.path().display().to_string(), reason).into());
                }
                trials.push(Trial { name, request, row });
            }
        }
        let generations =
            rows.iter().map(|(_, settings)| u64::from(settings.generations) * u64::from(seeds)).sum();
        let first = &rows[0].1;
        Ok(Plan {
            dir: base.dir.path().into(),
            rules: first.rules,
            combinations,
            trials,
            generations,
            simulations: first.evaluation.simulations,
        })
    }

    /// The number of runs.
    pub fn runs(&self) -> usize {
        self.trials.len()
    }
}
