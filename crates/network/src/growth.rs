//! A larger network that starts as the same function (Chen, Goodfellow and Shlens 2016, "Net2Net").
//!
//! New lanes and layers get untrained weights, so they have something to learn from. Nothing reads them at first:
//! the weights from a new lane to an old one are zero, and so is a new layer's switch.

use uttt_game::Rng;

use crate::{Matrix, Model, Network, Shape};

/// The positions on which the two networks are compared.
const POSITIONS: usize = 200;
/// Rounding for play keeps their mean gap in a probability far below this.
const MAX_MEAN_GAP: f32 = 0.01;

/// Puts the weights of the `small` matrix into the top left of each block of the `large` one.
fn embed((small, trained): (&Matrix, &[f32]), (large, weights): (&Matrix, &mut [f32])) {
    let mut trained = trained.chunks(small.columns / large.blocks);
    for block in weights.chunks_mut(large.columns / large.blocks) {
        let old_lanes = &mut block[..small.columns / large.blocks];
        match trained.next() {
            Some(row) => old_lanes.copy_from_slice(row),
            None => old_lanes.fill(0.0),
        }
    }
}

/// The mean, over some positions, of the largest gap between the probabilities of two models.
fn mean_gap(models: [&Model; 2]) -> f32 {
    let mut evaluators = models.map(|model| Network::new(model).evaluator());
    let gaps = Rng::new(0).positions(models[0].rules()).take(POSITIONS).map(|position| {
        let [ours, theirs] = evaluators.each_mut().map(|evaluator| evaluator.predict(&position));
        ours.gap(&theirs)
    });
    gaps.sum::<f32>() / POSITIONS as f32
}

impl Model {
    /// A model of a larger `shape` that predicts what this one does. `None` if the architecture does not grow that way.
    pub fn grown(&self, shape: Shape, rng: &mut Rng) -> Option<Model> {
        let mut weights = Model::random(self.rules(), shape.clone(), rng).weights().to_vec();
        let kin = |matrix: &Matrix| (matrix.layer, matrix.variation.map(|variation| variation.crossings));
        let mut unplaced = self.shape().matrices();
        for large in shape.matrices() {
            let weights = &mut weights[large.range()];
            match unplaced
                .iter()
                .position(|small| kin(small) == kin(&large))
                .map(|place| unplaced.remove(place))
            {
                Some(small) if small.rows > large.rows || small.columns > large.columns => return None,
                Some(small) => embed((&small, &self.weights()[small.range()]), (&large, weights)),
                None if large.is_switch => weights.fill(0.0),
                None => {}
            }
        }
        let grown = Model::new(self.rules(), shape, weights).ok()?;
        (unplaced.is_empty() && mean_gap([self, &grown]) <= MAX_MEAN_GAP).then_some(grown)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shape(name: &str, dimensions: [usize; 2]) -> Shape {
        Shape::new(name, dimensions.into()).unwrap()
    }

    #[test]
    fn larger_encoders_and_more_variations_start_as_the_same_function_too() {
        let mut rng = Rng::new(1);
        let [small, large] =
            [[16, 2, 32, 1], [48, 3, 64, 3]].map(|sizes| Shape::new("cells-2", sizes.into()).unwrap());
        let small = Model::varied(small, &mut rng);
        assert!(mean_gap([&small, &small.grown(large, &mut rng).unwrap()]) < 0.002);
    }

    #[test]
    fn a_wider_and_deeper_network_starts_as_the_same_function() {
        let mut rng = Rng::new(1);
        for name in ["cells-1", "tied-1"] {
            let small = Model::varied(shape(name, [32, 3]), &mut rng);
            for dimensions in [[64, 4], [48, 3], [32, 8]] {
                let grown = small.grown(shape(name, dimensions), &mut rng).unwrap();
                assert!(mean_gap([&small, &grown]) < 0.002, "{name} {dimensions:?}");
            }
            assert!(mean_gap([&small, &Model::varied(shape(name, [32, 3]), &mut rng)]) > MAX_MEAN_GAP);
            for dimensions in [[16, 3], [64, 2]] {
                assert_eq!(small.grown(shape(name, dimensions), &mut rng), None);
            }
        }
    }
}
