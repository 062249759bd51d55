//! The statistics against published figures, and against simulated matches whose truth is known.

use uttt_arena::stats::*;
use uttt_game::Rng;

fn sprt(elo0: f64, elo1: f64, model: EloModel) -> Sprt {
    Sprt { elo0, elo1, alpha: 0.05, beta: 0.05, model }
}

#[test]
fn published_figures_are_reproduced() {
    let numbers = |text: &str| text.split(' ').filter_map(|word| word.parse().ok()).collect::<Vec<f64>>();
    let rows: Vec<&str> = include_str!("data/statistics.tsv").lines().skip(1).collect();
    assert_eq!(rows.len(), 8);
    for row in rows {
        let [pairs, quantity, expected] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let pairs = Pairs(numbers(pairs).try_into().unwrap());
        let bounds = numbers(quantity);
        let found = match (quantity.split(' ').nth(1), pairs.elo()) {
            (Some("logistic"), _) => vec![sprt(bounds[0], bounds[1], EloModel::Logistic).llr(&pairs)],
            (Some(_), _) => vec![sprt(bounds[0], bounds[1], EloModel::Normalized).llr(&pairs)],
            (None, elo) => vec![elo.elo.unwrap(), (elo.elo_high.unwrap() - elo.elo_low.unwrap()) / 2.0],
        };
        for (found, expected) in found.into_iter().zip(numbers(expected)) {
            assert!((found / expected - 1.0).abs() < 0.01, "{row}: {found}");
        }
    }
}

/// The half-points of a simulated pair. Its opening favours one side, and draws are as common as `draws` allows.
fn pair(elo: f64, draws: f64, rng: &mut Rng) -> usize {
    let mean = expected_score(elo);
    let bias = f64::from(rng.unit()) * mean.min(1.0 - mean) * 0.6;
    let game = |score: f64| {
        let drawn = draws * 2.0 * score.min(1.0 - score);
        let roll = f64::from(rng.unit());
        usize::from(roll < score - drawn / 2.0) + usize::from(roll < score + drawn / 2.0)
    };
    [mean + bias, mean - bias].map(game).iter().sum()
}

fn play(count: usize, elo: f64, draws: f64, rng: &mut Rng) -> Pairs {
    let mut pairs = Pairs::default();
    (0..count).for_each(|_| pairs.0[pair(elo, draws, rng)] += 1.0);
    pairs
}

fn covers(elo: Elo, truth: f64) -> bool {
    elo.elo_low.is_none_or(|low| low <= truth) && elo.elo_high.is_none_or(|high| truth <= high)
}

#[test]
fn a_pairings_interval_covers_the_truth_about_95_times_in_100() {
    let mut rng = Rng::new(1);
    for (count, most) in [(1, 1.0), (5, 1.0), (25, 0.995), (100, 0.98), (500, 0.98)] {
        for (elo, draws) in [(0.0, 0.0), (0.0, 0.7), (60.0, 0.3), (250.0, 0.3), (-500.0, 0.5)] {
            let coverage = (0..2000).filter(|_| covers(play(count, elo, draws, &mut rng).elo(), elo)).count()
                as f64
                / 2000.0;
            println!("{count} pairs at {elo} Elo, draws {draws}: {coverage}");
            assert!((0.93..=most).contains(&coverage));
        }
    }
}

#[test]
fn a_fitted_ratings_interval_covers_the_truth_about_95_times_in_100() {
    let mut rng = Rng::new(2);
    let truth = [0.0, -250.0, 40.0, 150.0, 320.0];
    let round_robin: Vec<(usize, usize)> = (0..5).flat_map(|a| (0..a).map(move |b| (a, b))).collect();
    for pairings in [&round_robin[..], &[(1, 0), (2, 0), (3, 2), (4, 3)]] {
        let mut covered = 0;
        for _ in 0..1000 {
            let matches: Vec<_> = pairings
                .iter()
                .map(|&(a, b)| (a, b, play(100, truth[a] - truth[b], 0.4, &mut rng)))
                .collect();
            covered += fit_ratings(5, &matches, 0)
                .into_iter()
                .zip(truth)
                .skip(1)
                .filter(|&(elo, truth)| covers(elo, truth))
                .count();
        }
        println!("{} pairings: {}", pairings.len(), covered as f64 / 4000.0);
        assert!((3740..3900).contains(&covered));
    }
}

#[test]
fn the_sprt_keeps_its_error_rates() {
    let mut rng = Rng::new(3);
    let test = sprt(0.0, 30.0, EloModel::Logistic);
    for (elo, wrong) in [(0.0, Hypothesis::H1), (30.0, Hypothesis::H0)] {
        let mut run = || {
            let mut pairs = Pairs::default();
            (1..100_000).find_map(|seen| {
                pairs.0[pair(elo, 0.4, &mut rng)] += 1.0;
                test.judge(&pairs, seen).accepted
            })
        };
        let errors = (0..2000).filter(|_| run().unwrap() == wrong).count();
        println!("at {elo} Elo: {}", errors as f64 / 2000.0);
        assert!((60..130).contains(&errors));
    }
}

#[test]
fn extreme_results_give_honest_bounds() {
    let sweep = Pairs([0.0, 0.0, 0.0, 0.0, 3.0]).elo();
    assert!(sweep.elo.is_none() && sweep.elo_high.is_none() && sweep.elo_low.unwrap() < 100.0);
    let rout = Pairs([50.0, 0.0, 0.0, 0.0, 0.0]).elo();
    assert!(rout.elo.is_none() && rout.elo_low.is_none() && rout.elo_high.unwrap() < -300.0);
    let drawn = Pairs([0.0, 0.0, 50.0, 0.0, 0.0]).elo();
    assert!(drawn.elo == Some(0.0) && drawn.elo_high.unwrap() > 15.0 && drawn.elo_low.unwrap() < -15.0);
    let single = Pairs([0.0, 0.0, 0.0, 1.0, 0.0]).elo();
    assert!(single.elo_low.unwrap() < -200.0 && single.elo_high.unwrap() > 600.0);
    assert_eq!(Pairs::default().elo(), Elo::default());
}

#[test]
fn a_player_who_never_loses_gets_a_lower_bound_and_spoils_nobody_elses_rating() {
    let sweep = Pairs([0.0, 0.0, 0.0, 0.0, 50.0]);
    let close = Pairs([5.0, 10.0, 20.0, 25.0, 15.0]);
    let ratings = fit_ratings(5, &[(1, 0, close), (2, 1, sweep), (0, 3, sweep)], 0);
    assert!((ratings[1].elo.unwrap() - close.elo().elo.unwrap()).abs() < 1e-6);
    assert!(ratings[2].elo.is_none() && ratings[2].elo_high.is_none() && ratings[2].elo_low > ratings[1].elo);
    assert!(ratings[3].elo.is_none() && ratings[3].elo_low.is_none() && ratings[3].elo_high < Some(-300.0));
    assert_eq!(ratings[4], Elo::default());
}
