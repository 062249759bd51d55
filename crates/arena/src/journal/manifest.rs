//! `gauntlet.json`: what must not change when a tournament is resumed.

use std::collections::BTreeMap;
use std::iter::zip;
use std::path::Path;

use serde::{Deserialize, Serialize};
use uttt_bot::classic::Classic;
use uttt_bot::player::BotKind;
use uttt_game::Rules;
use uttt_search::{Limit, Stop};

use crate::outside::stamp;
use crate::{Contestant, Tournament};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    version: u32,
    pub(super) rules: Rules,
    seed: u64,
    openings: String,
    /// Each player that has played here, with its model's fingerprint.
    players: BTreeMap<String, Option<u32>>,
    /// For each outside engine, the checksum of each file that its command names. Older manifests lack it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    engines: BTreeMap<String, BTreeMap<String, u32>>,
}

impl Manifest {
    pub(super) fn new(tournament: &Tournament) -> Manifest {
        let players = tournament
            .contestants
            .iter()
            .map(|contestant| (contestant.name.clone(), contestant.fingerprint))
            .collect();
        let engines = tournament
            .contestants
            .iter()
            .filter_map(|contestant| Some((contestant.name.clone(), contestant.command()?.checksums())));
        Manifest {
            version: VERSION,
            rules: tournament.rules,
            seed: tournament.seed,
            openings: tournament.openings.identity(),
            players,
            engines: engines.collect(),
        }
    }

    /// Takes in the players of an earlier start of `tournament`, unless its games would not be comparable.
    pub(super) fn continue_from(
        &mut self,
        json: &str,
        tournament: &Tournament,
        stop: &Stop,
    ) -> Result<(), String> {
        let version =
            serde_json::from_str::<serde_json::Value>(json).ok().and_then(|value| value["version"].as_u64());
        if version > Some(VERSION.into()) {
            return Err("a newer uttt wrote it; upgrade uttt".into());
        }
        let old: Manifest = serde_json::from_str(json).map_err(|fault| {
            format!("it is damaged ({fault}); to keep the games, replace it with the one that this command writes to another --out")
        })?;
        let terms = |manifest: &Manifest| {
            [manifest.rules.to_string(), manifest.seed.to_string(), manifest.openings.clone()]
        };
        for (term, (then, now)) in
            ["rules", "seed", "openings"].into_iter().zip(terms(&old).into_iter().zip(terms(self)))
        {
            if then != now {
                return Err(format!(
                    "its games were played with {term} {then}, not {now}; repeat that command, or choose another --out"
                ));
            }
        }
        for (name, fingerprint) in old.players {
            if *self.players.entry(name.clone()).or_insert(fingerprint) != fingerprint {
                return Err(format!(
                    "the model {name} has changed since its games were played; choose another --out"
                ));
            }
        }
        for (name, then) in old.engines {
            let now = self.engines.entry(name.clone()).or_insert_with(|| then.clone());
            let changed = Vec::from_iter(then.keys().filter(|&file| now.get(file) != then.get(file)));
            if let Some(file) = first_input(&changed, &name, tournament, stop) {
                return Err(format!(
                    "the engine {name} has changed since its games were played: {file} differs; choose another --out"
                ));
            }
        }
        Ok(())
    }
}

/// The first of `files` that the engine `name` does not write itself, as it would a log. A pair of trial games tells.
fn first_input<'a>(
    files: &[&'a String],
    name: &str,
    tournament: &Tournament,
    stop: &Stop,
) -> Option<&'a String> {
    let engine = tournament.contestants.iter().find(|each| each.name == name && !files.is_empty())?;
    let stamps = || Vec::from_iter(files.iter().map(|file| stamp(Path::new(file))));
    let before = stamps();
    let randy = Contestant::from_kind(String::new(), BotKind::Classic(Classic::Randy), Limit::Nodes(1));
    let trial = Tournament {
        contestants: vec![engine.clone(), randy],
        pairings: vec![(0, 1)],
        pairs: 1,
        sprt: None,
        threads: 1,
        ..tournament.clone()
    };
    // An engine that cannot play has still shown what it writes.
    let _ = trial.run(None, stop, &|_| {});
    zip(files, zip(before, stamps())).find(|(_, (before, after))| before == after).map(|(file, _)| *file)
}
