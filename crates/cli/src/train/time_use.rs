//! Where a run's time went, and what would make it faster.

use uttt_run::{ByStage, Metrics, Work};

/// With the cores at least this busy, only more of them would help.
const BUSY: f64 = 0.8;

/// A stage's name, its figure, and what helps when the others wait for it.
type Stage = (&'static str, fn(ByStage) -> f64, &'static str);

const STAGES: [Stage; 3] = [
    ("self-play", |stages| stages.self_play, "add workers, or raise selfplay.games"),
    ("the learner", |stages| stages.learner, "raise learner.batch, or lower learner.reuse"),
    ("evaluating and saving", |stages| stages.recording, "raise evaluation.every or selfplay.games"),
];

/// Two sentences on the generations that recorded their work; `None` if none did.
pub(super) fn describe(history: &[Metrics]) -> Option<String> {
    let starts = [0.0].into_iter().chain(history.iter().map(|metrics| metrics.seconds));
    let timed = history
        .iter()
        .zip(starts)
        .filter_map(|(metrics, start)| Some((metrics.work?, metrics.seconds - start)));
    describe_work(&Vec::from_iter(timed))
}

/// Each generation comes with its wall time.
fn describe_work(generations: &[(Work, f64)]) -> Option<String> {
    let sum = |figure: &dyn Fn(&Work) -> f64| generations.iter().map(|(work, _)| figure(work)).sum::<f64>();
    let cpu = Some(sum(&|work| work.cpu_seconds.total())).filter(|&cpu| cpu > 0.0)?;
    let capacity: f64 = generations.iter().map(|(work, seconds)| work.cores as f64 * seconds).sum();
    let busy = (cpu / capacity).min(1.0);
    let chain = sum(&|work| work.chain_seconds) / cpu;
    let shares = STAGES
        .map(|(name, stage, _)| format!("{name} {:.0}%", 100.0 * sum(&|work| stage(work.cpu_seconds)) / cpu));

    let shares = format!(
        "CPU time: {cpu:.0} s; {}. The longest chain of work is {:.1}% of it.\nThe cores were {:.0}% busy",
        shares.join(", "),
        100.0 * chain,
        100.0 * busy
    );
    // Threads wait for one another only while a chain is worked through (Brent 1974).
    let waiting = sum(&|work| work.chain_seconds * (work.cores.max(1) - 1) as f64);
    if cpu + waiting < BUSY * capacity && generations.iter().all(|(work, _)| !work.workers) {
        return Some(format!(
            "{shares}; other programs or a slow disk took the rest, and no setting would help."
        ));
    }
    let weight =
        |(_, stage, _): &Stage| sum(&|work| stage(if busy < BUSY { work.seconds } else { work.cpu_seconds }));
    let (limit, _, remedy) = STAGES.into_iter().max_by(|a, b| weight(a).total_cmp(&weight(b)))?;
    let remedy =
        if busy < BUSY { remedy.into() } else { format!("up to {:.0} cores would help", chain.recip()) };
    Some(format!("{shares}, and {limit} limits the run; {remedy}."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn busy_cores_are_limited_by_the_largest_stage_and_idle_ones_by_the_slowest() {
        let cpu_seconds = ByStage { self_play: 12.0, learner: 6.0, recording: 2.0 };
        let seconds = ByStage { self_play: 3.0, learner: 10.0, recording: 1.0 };
        let text = |cores, chain_seconds| {
            describe_work(&[(Work { cores, workers: false, chain_seconds, cpu_seconds, seconds }, 10.0)])
                .unwrap()
        };
        assert!(text(2, 1.0).contains("self-play 60%, the learner 30%, evaluating and saving 10%"));
        assert!(text(2, 1.0).contains("100% busy, and self-play limits the run; up to 20 cores"));
        assert!(text(8, 9.0).contains("25% busy, and the learner limits the run; raise learner.batch"));
        assert_eq!(describe_work(&[]), None);
    }

    #[test]
    fn idle_time_that_no_chain_explains_is_blamed_on_the_machine_unless_there_are_workers() {
        let cpu_seconds = ByStage { self_play: 3.0, learner: 6.0, recording: 1.0 };
        let seconds = ByStage { self_play: 20.0, learner: 12.0, recording: 2.0 };
        let text = |workers| {
            describe_work(&[(Work { cores: 1, workers, chain_seconds: 1.0, cpu_seconds, seconds }, 20.0)])
                .unwrap()
        };
        assert!(text(false).contains("50% busy; other programs"));
        assert!(text(true).contains("self-play limits the run; add workers"));
    }
}
