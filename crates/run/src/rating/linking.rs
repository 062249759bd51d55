//! Playing the games that put several runs on one scale.

use std::collections::{BTreeMap, BTreeSet};

use crate::Match;
use uttt_arena::{Contestant, MatchEvent, Tournament};
use uttt_bot::classic::Classic;
use uttt_game::{Rng, Rules};
use uttt_search::{Limit, Stop};

use crate::rating::comparison::pool;
use crate::rating::curve::ANCHOR;
use crate::rating::pool::{Participant, Pool, Ratings};
use crate::rating::{RatingError, Run, links};

/// Bots far enough apart that any model is near one of them, the weakest first.
const LADDER: [Classic; 3] = [Classic::Greedy, Classic::Jardinerito, ANCHOR];
/// The budget for runs that were not all evaluated at the same one.
const USUAL_SIMULATIONS: u32 = 100;
/// The most models of a run that play, beside its best.
const MODELS: usize = 8;

/// How runs are linked.
#[derive(Clone, Copy, Debug)]
pub struct LinkOptions {
    /// The pairs of games in a match between two models. One with a classic bot has a quarter as many.
    pub pairs: u32,
    /// The games played at once.
    pub threads: usize,
}

/// A model that plays, and the runs that it belongs to.
struct Entry {
    contestant: Contestant,
    runs: BTreeSet<usize>,
}

type Pairing = (Participant, Participant);

/// The runs that share one rule set, while they are linked.
struct Linker<'a> {
    runs: &'a mut [Run],
    places: Vec<usize>,
    rules: Rules,
    models: BTreeMap<Participant, Entry>,
    /// Each run's models, the oldest first.
    chains: Vec<Vec<Participant>>,
    bests: Vec<Participant>,
}

/// Plays the games that `runs` lack to be on one scale, and keeps them in each run that they concern.
///
/// Runs under different rules stay apart. If `stop` is raised, the matches that were finished are kept.
pub fn link(
    runs: &mut [Run],
    options: LinkOptions,
    stop: &Stop,
    on_event: &(dyn Fn(MatchEvent<'_>) + Sync),
) -> Result<(), RatingError> {
    for rules in [Rules::Standard, Rules::Codingame] {
        let Some(mut linker) = Linker::new(runs, rules) else { continue };
        let rounds: [fn(&Linker<'_>) -> Vec<Pairing>; 3] = [
            |linker| linker.chain_pairings(),
            |linker| linker.classic_pairings(),
            |linker| linker.rival_pairings(),
        ];
        for round in rounds {
            let pairings = round(&linker);
            linker.play(pairings, options, stop, on_event)?;
        }
    }
    Ok(())
}

fn bot(classic: Classic) -> Participant {
    Participant::Opponent(classic.name().into())
}

/// Generations spread evenly through those that can play, with the last and the best. Rated ones are preferred.
fn chosen(run: &Run) -> BTreeSet<u32> {
    let playable = run.playable();
    let is_rated = |generation: &u32| {
        run.history.iter().any(|metrics| metrics.generation == *generation && metrics.evaluation.is_some())
    };
    let rated: Vec<u32> = playable.iter().copied().filter(is_rated).collect();
    let among = if rated.len() < MODELS / 2 { &playable } else { &rated };
    let spread =
        (0..MODELS).filter_map(|step| among.get(step * among.len().saturating_sub(1) / (MODELS - 1)));
    spread
        .chain(playable.last())
        .copied()
        .chain([run.best_generation()])
        .filter(|&generation| generation > 0)
        .collect()
}

/// The one of `candidates` whose rating is nearest to that of `player`.
fn nearest<'a>(
    ratings: &Ratings,
    player: &Participant,
    candidates: impl Iterator<Item = &'a Participant>,
) -> Option<Participant> {
    let elo =
        |participant: &Participant| ratings.get(participant).and_then(|rating| rating.elo).unwrap_or(0.0);
    candidates.min_by(|a, b| (elo(a) - elo(player)).abs().total_cmp(&(elo(b) - elo(player)).abs())).cloned()
}

impl<'a> Linker<'a> {
    fn new(runs: &'a mut [Run], rules: Rules) -> Option<Linker<'a>> {
        let places: Vec<usize> =
            (0..runs.len()).filter(|&place| runs[place].rules() == Some(rules)).collect();
        let shared = runs[*places.first()?]
            .simulations()
            .filter(|&first| places.iter().all(|&place| runs[place].simulations() == Some(first)));
        let simulations = shared.unwrap_or(USUAL_SIMULATIONS);
        let mut models: BTreeMap<Participant, Entry> = BTreeMap::new();
        let mut chains = Vec::new();
        let mut bests = Vec::new();
        for &place in &places {
            let mut chain = Vec::new();
            for generation in chosen(&runs[place]) {
                let Some(model) = runs[place].model(generation) else { continue };
                let participant = Participant::Model { fingerprint: model.fingerprint(), simulations };
                let entry = models.entry(participant.clone()).or_insert_with(|| Entry {
                    contestant: Contestant::from_model(
                        format!("{:08x}", model.fingerprint()),
                        &model,
                        Limit::Nodes(simulations.into()),
                    ),
                    runs: BTreeSet::new(),
                });
                entry.runs.insert(place);
                bests.extend((generation == runs[place].best_generation()).then(|| participant.clone()));
                chain.push(participant);
            }
            chains.push(chain);
        }
        Some(Linker { runs, places, rules, models, chains, bests })
    }

    fn ratings(&self) -> Ratings {
        pool(self.runs, &self.places).ratings(&bot(ANCHOR))
    }

    /// The games that earlier links played.
    fn linked(&self) -> Pool {
        let mut pool = Pool::default();
        self.places.iter().flat_map(|&place| &self.runs[place].links).for_each(|link| pool.add(link.clone()));
        pool
    }

    /// Each bot of the ladder against the next, each model against the one before it, and each run's last against the middle bot.
    fn chain_pairings(&self) -> Vec<Pairing> {
        let ladder = LADDER.map(bot).to_vec();
        let neighbours = self.chains.iter().chain([&ladder]).flat_map(|chain| chain.array_windows());
        let mut pairings: Vec<Pairing> =
            neighbours.map(|[earlier, later]| (later.clone(), earlier.clone())).collect();
        let middle = bot(LADDER[1]);
        pairings.extend(self.chains.iter().filter_map(|chain| Some((chain.last()?.clone(), middle.clone()))));
        pairings
    }

    /// Each model against the nearer end of the ladder, unless it has met one in linking games.
    fn classic_pairings(&self) -> Vec<Pairing> {
        let ratings = self.ratings();
        let linked = self.linked();
        let ends = [LADDER[0], ANCHOR].map(bot);
        let unplaced = self.models.keys().filter(|model| !ends.iter().any(|end| linked.have_met(model, end)));
        unplaced.filter_map(|model| Some((model.clone(), nearest(&ratings, model, ends.iter())?))).collect()
    }

    /// Each model against the nearest of another run, unless it has met one; and the best models against one another.
    fn rival_pairings(&self) -> Vec<Pairing> {
        let ratings = self.ratings();
        let linked = self.linked();
        let mut pairings = Vec::new();
        for (model, entry) in &self.models {
            let rivals = || {
                self.models
                    .iter()
                    .filter(|(_, other)| other.runs.is_disjoint(&entry.runs))
                    .map(|(rival, _)| rival)
            };
            if !rivals().any(|rival| linked.have_met(model, rival)) {
                pairings.extend(nearest(&ratings, model, rivals()).map(|rival| (model.clone(), rival)));
            }
        }
        // With many runs, each best model meets the three that follow it on the command line.
        for (place, best) in self.bests.iter().enumerate() {
            pairings
                .extend(self.bests[place + 1..].iter().take(3).map(|rival| (best.clone(), rival.clone())));
        }
        pairings
    }

    fn contestant(&self, participant: &Participant) -> Contestant {
        match participant {
            Participant::Opponent(name) => name
                .parse()
                .and_then(|spec| Contestant::load(&spec, self.rules))
                .expect("the ladder has only classic bots"),
            model => self.models[model].contestant.clone(),
        }
    }

    fn play(
        &mut self,
        pairings: Vec<Pairing>,
        options: LinkOptions,
        stop: &Stop,
        on_event: &(dyn Fn(MatchEvent<'_>) + Sync),
    ) -> Result<(), RatingError> {
        let ordered =
            pairings.into_iter().filter(|(a, b)| a != b).map(|(a, b)| if a < b { (a, b) } else { (b, a) });
        let pairings: BTreeSet<Pairing> = ordered.collect();
        for (done, (player, opponent)) in pairings.iter().enumerate() {
            on_event(MatchEvent::Progress(done, pairings.len()));
            let known = self
                .places
                .iter()
                .flat_map(|&place| &self.runs[place].links)
                .find(|link| (&link.player, &link.opponent) == (player, opponent));
            let pairs = if matches!(opponent, Participant::Opponent(_)) {
                options.pairs.div_ceil(4)
            } else {
                options.pairs
            };
            let link = match known
                .filter(|link| link.pairs.iter().map(|&count| u64::from(count)).sum::<u64>() >= pairs.into())
            {
                Some(link) => link.clone(),
                None => {
                    let contestants = vec![self.contestant(player), self.contestant(opponent)];
                    // Each match has openings of its own, so that no luck of theirs is shared by all.
                    let names: Vec<u64> =
                        contestants.iter().flat_map(|each| each.name.bytes()).map(u64::from).collect();
                    let seed = Rng::derive(0, &names).next_u64();
                    let results =
                        Tournament::new(contestants, vec![(0, 1)], pairs, self.rules, seed, options.threads)
                            .run(None, stop, &|_| {})?;
                    if !results.complete {
                        return Ok(());
                    }
                    Match {
                        player: player.clone(),
                        opponent: opponent.clone(),
                        pairs: results.pairings[0].pairs,
                    }
                }
            };
            self.keep(&link)?;
        }
        Ok(())
    }

    /// Stores a match in the runs of its models, or in every run if it has none. It replaces a shorter one of the same two.
    fn keep(&mut self, link: &Match<Participant>) -> Result<(), RatingError> {
        let entries: Vec<&Entry> =
            [&link.player, &link.opponent].into_iter().filter_map(|each| self.models.get(each)).collect();
        for &place in &self.places {
            let run = &mut self.runs[place];
            if (entries.is_empty() || entries.iter().any(|entry| entry.runs.contains(&place)))
                && !run.links.contains(link)
            {
                run.links.retain(|old| (&old.player, &old.opponent) != (&link.player, &link.opponent));
                run.links.push(link.clone());
                links::write(&run.dir, &run.links)?;
            }
        }
        Ok(())
    }
}
