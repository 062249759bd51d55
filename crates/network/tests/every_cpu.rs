//! Integer play gives the very same predictions on every CPU. The checksums were taken on x86-64.

use uttt_game::{Rng, Rules};
use uttt_network::{Model, Network, Shape};

fn checksum(architecture: &str, dimensions: &[usize]) -> u32 {
    let mut rng = Rng::new(1);
    let model =
        Model::random(Rules::Standard, Shape::new(architecture, dimensions.to_vec()).unwrap(), &mut rng);
    let mut evaluator = Network::new(&model).evaluator();
    let predictions = rng.positions(Rules::Standard).take(1000).map(|position| evaluator.predict(&position));
    let numbers = predictions.flat_map(|own| {
        [own.policy(), &own.wdl.to_array(), own.doubt.as_slice(), own.hopes().unwrap_or_default()].concat()
    });
    numbers.fold(0, |sum, number| sum.wrapping_mul(31).wrapping_add(number.to_bits()))
}

#[test]
fn predictions_have_the_bits_of_x86() {
    assert_eq!(
        [checksum("cells-1", &[48, 3]), checksum("cells-2", &[32, 3, 96, 2])],
        [3309415938, 3959026016]
    );
}

#[cfg(target_arch = "aarch64")]
#[test]
fn arm_plays_with_neon() {
    assert!(fearless_simd::Level::new().as_neon().is_some());
}
