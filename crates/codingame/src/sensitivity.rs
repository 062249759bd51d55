//! How finely each matrix of a model deserves to be rounded.

use uttt_game::{Position, Rng};
use uttt_network::{Matrix, Model, Network, Prediction, varied_move};

use crate::packing::step;
use crate::rounding::Feedback;

/// The positions in which a rounding is judged.
const POSITIONS: usize = 1000;
/// The positions, other than those, whose gradients guide it.
#[cfg(feature = "train")]
const GRADIENT_POSITIONS: usize = 8000;
/// The trial rounding is coarse, so that its harm stands out from that of the integers in which a network plays.
const TRIAL_FINENESS: f32 = 4.0;
/// The weight of an error in the chances, against one in the policy.
const VALUE_WEIGHT: f32 = 3.0;
/// Keeps a logarithm finite.
const TINY: f32 = 1e-6;

/// A model, with what it predicts in some positions.
pub(crate) struct Probe<'a> {
    model: &'a Model,
    positions: Vec<Position>,
    exact: Vec<Prediction>,
}

/// The unfinished positions of one game after another, whose moves are mostly drawn from the model's policy.
fn played_positions(model: &Model, mut rng: Rng) -> impl Iterator<Item = Position> {
    let mut evaluator = Network::new(model).evaluator();
    let start = Position::new(model.rules());
    let next = move |position: &Position| {
        let mv = varied_move(position, evaluator.as_mut(), &mut rng);
        Some(mv.map(|mv| position.play(mv)).filter(|after| !after.is_over()).unwrap_or(start))
    };
    std::iter::successors(Some(start), next)
}

/// The feedback for each matrix. A build without burn has no gradients, and so rounds each weight on its own.
pub(crate) fn feedback(model: &Model) -> Vec<Feedback> {
    #[cfg(feature = "train")]
    let gradients = crate::gradients::sample(
        model,
        played_positions(model, Rng::new(2)).take(GRADIENT_POSITIONS).collect(),
    );
    #[cfg(not(feature = "train"))]
    let gradients: [Vec<f32>; 0] = [];
    let own = |matrix: Matrix| Feedback::new(matrix, gradients.iter().map(|all| &all[matrix.range()]));
    model.shape().matrices().into_iter().map(own).collect()
}

fn predictions(model: &Model, positions: &[Position]) -> Vec<Prediction> {
    let mut evaluator = Network::new(model).evaluator();
    let predict = |position| {
        // The search's priors lie near the optimistic policy.
        let mut prediction = evaluator.predict(position);
        prediction.lean(1.0);
        prediction
    };
    positions.iter().map(predict).collect()
}

/// Kullback and Leibler's.
fn divergence(exact: &[f32], rough: &[f32]) -> f32 {
    exact.iter().zip(rough).map(|(exact, rough)| exact * ((exact + TINY) / (rough + TINY)).ln()).sum()
}

fn harm(exact: &Prediction, rough: &Prediction) -> f32 {
    divergence(exact.policy(), rough.policy())
        + VALUE_WEIGHT * divergence(&exact.wdl.to_array(), &rough.wdl.to_array())
}

impl<'a> Probe<'a> {
    pub(crate) fn new(model: &'a Model) -> Probe<'a> {
        let positions = Vec::from_iter(played_positions(model, Rng::new(1)).take(POSITIONS));
        Probe { model, exact: predictions(model, &positions), positions }
    }

    /// The mean gap between the model's expected scores and those of a `rough` copy.
    pub(crate) fn mean_gap(&self, rough: &Model) -> f32 {
        let both = self.exact.iter().zip(predictions(rough, &self.positions));
        both.map(|(exact, rough)| (exact.wdl.score() - rough.wdl.score()).abs()).sum::<f32>()
            / POSITIONS as f32
    }

    /// A factor on the fineness of each matrix. Together they cost no bits.
    ///
    /// Each matrix is rounded alone, to see what harm that does. The sum of all harms is least when a factor is
    /// the root of its matrix's harm for each weight.
    pub(crate) fn fineness_factors(&self, feedback: &[Feedback]) -> Vec<f32> {
        let Probe { model, positions, exact } = self;
        let mut log_factors = Vec::new();
        let mut mean = 0.0;
        for (matrix, feedback) in model.shape().matrices().into_iter().zip(feedback) {
            let mut weights = model.weights().to_vec();
            let own = &mut weights[matrix.range()];
            let step = step(own, TRIAL_FINENESS);
            let counts = feedback.counts(own, step);
            own.iter_mut().zip(counts).for_each(|(weight, count)| *weight = count as f32 * step);
            let length = own.len() as f32;
            let rounded = Model::new(model.rules(), model.shape().clone(), weights);
            let rough = predictions(rounded.as_ref().unwrap_or(model), positions);
            let total: f32 = exact.iter().zip(&rough).map(|(exact, rough)| harm(exact, rough)).sum();
            let log_factor = (total.max(TINY) / length).ln() / 2.0;
            mean += log_factor * length / model.weights().len() as f32;
            log_factors.push(log_factor);
        }
        log_factors.iter().map(|log_factor| (log_factor - mean).exp().clamp(0.4, 16.0)).collect()
    }
}
