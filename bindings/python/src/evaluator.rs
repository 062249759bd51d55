//! A Python function as the network of a search.

use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use uttt_bot::packages::{Evaluator, Prediction, TaggedMove};
use uttt_bot::{Position, Verdict, Wdl};

use crate::caller::Caller;
use crate::{arrays, locked, refusal};

/// Probabilities whose sum is this near to 1 are taken exactly as they are.
const SUM_TOLERANCE: f32 = 1e-4;

/// Clones share the function and its caller.
#[derive(Clone)]
pub(crate) struct FunctionEvaluator {
    function: Arc<Py<PyAny>>,
    caller: Arc<Mutex<Option<Caller>>>,
}

impl FunctionEvaluator {
    pub(crate) fn new(function: Arc<Py<PyAny>>) -> FunctionEvaluator {
        FunctionEvaluator { function, caller: Arc::default() }
    }

    /// From now on, `caller` runs the function.
    pub(crate) fn run_on(&self, caller: &Caller) {
        *locked(&self.caller) = Some(caller.clone());
    }
}

/// `shares` scaled to a sum of 1. A message calls them `name`.
fn normalised(shares: Vec<f32>, name: &str) -> PyResult<Vec<f32>> {
    let sum: f32 = shares.iter().sum();
    if !(sum.is_normal() && shares.iter().all(|&share| share >= 0.0)) {
        return Err(refusal(format!(
            "{name} must be probabilities, not logits, NaN or all zero; it is {shares:?}"
        )));
    }
    Ok(if (sum - 1.0).abs() <= SUM_TOLERANCE {
        shares
    } else {
        shares.iter().map(|share| share / sum).collect()
    })
}

/// What `function` makes of `position`.
fn predict(function: &Bound<'_, PyAny>, position: &Position) -> PyResult<Prediction> {
    let [squares, side, legal] = arrays::of_position(function.py(), position)?;
    let answer = function.call1((squares, side, legal))?;
    let [policy, wdl]: [Bound<'_, PyAny>; 2] = answer
        .extract()
        .map_err(|_| refusal("an evaluator must return two arrays: the policy and the chances"))?;
    let by_move = |array: &Bound<'_, PyAny>, name: &str| -> PyResult<Vec<f32>> {
        let by_square = arrays::floats(array, name, 1, 81)?;
        Ok(position.legal_moves().map(|mv| by_square[mv.square()]).collect())
    };
    let policy =
        normalised(by_move(&policy, "the evaluator's policy")?, "the evaluator's policy of the legal moves")?;
    let wdl = normalised(arrays::floats(&wdl, "the evaluator's wdl", 1, 3)?, "the evaluator's wdl")?;
    let wdl = Wdl { win: wdl[0], draw: wdl[1], loss: wdl[2] };
    let Some(doubt) = answer.getattr_opt("doubt")?.filter(|doubt| !doubt.is_none()) else {
        return Ok(Prediction::new(&policy, wdl, None));
    };
    let doubt = arrays::floats(&doubt, "the evaluator's doubt", 1, 1)?[0];
    let hopes = by_move(&answer.getattr("hopes")?, "the evaluator's hopes")?;
    if !((0.0..=1.0).contains(&doubt) && hopes.iter().all(|hope| hope.is_finite())) {
        return Err(refusal("the evaluator's doubt must be from 0 to 1, and its hopes must be finite"));
    }
    Ok(Prediction::new(&policy, wdl, Some((doubt, &hopes))))
}

impl Evaluator for FunctionEvaluator {
    fn evaluate(&mut self, position: &Position, moves: &[TaggedMove], prediction: &mut Prediction) {
        let caller = locked(&self.caller).clone();
        let function = Arc::clone(&self.function);
        let position = *position;
        let answer =
            caller.expect("a search has a caller").call(move |py| predict(function.bind(py), &position));
        // After an exception the search is stopped, and nothing that it finds is used.
        *prediction = answer.unwrap_or_else(|| {
            Prediction::new(&vec![(moves.len() as f32).recip(); moves.len()], Verdict::Draw.into(), None)
        });
    }

    fn fork(&self) -> Box<dyn Evaluator> {
        Box::new(self.clone())
    }
}
