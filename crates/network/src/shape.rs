//! The choice of an architecture with its dimensions.

use std::fmt;

use serde_json::Value;
use uttt_files::text::excerpt;

use crate::parameter::Parameters;
use crate::{ARCHITECTURES, Architecture, Dimension, Matrix};

impl fmt::Display for Dimension {
    /// The allowed values, in words.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self.allowed {
            [first, _, .., last] if last - first + 1 == self.allowed.len() => {
                write!(f, "from {first} to {last}")
            }
            [first, _, .., last] if self.allowed.iter().copied().eq((first..=last).step_by(first)) => {
                write!(f, "a multiple of {first} up to {last}")
            }
            _ => f.write_str(&self.allowed.iter().map(usize::to_string).collect::<Vec<_>>().join(" or ")),
        }
    }
}

/// Why a name and some numbers describe no network.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ShapeError {
    /// No architecture has this name.
    #[error("architecture must be {}, not {}", names(), excerpt(.0))]
    Architecture(String),
    /// There are too few numbers, or too many.
    #[error("it has the wrong dimensions")]
    Count,
    /// This dimension may not have this value.
    #[error("{name} must be {0}, not {1}", name = .0.name)]
    Value(Dimension, usize),
}

fn names() -> String {
    ARCHITECTURES.iter().map(|architecture| architecture.name).collect::<Vec<_>>().join(" or ")
}

/// An architecture with an allowed value for each of its dimensions.
#[derive(Clone)]
pub struct Shape {
    architecture: &'static Architecture,
    dimensions: Vec<usize>,
}

impl Shape {
    /// The architecture of this name at these dimensions.
    pub fn new(name: &str, dimensions: Vec<usize>) -> Result<Shape, ShapeError> {
        let architecture = Shape::smallest_of(name)?.architecture;
        if dimensions.len() != architecture.dimensions.len() {
            return Err(ShapeError::Count);
        }
        for (&dimension, &value) in architecture.dimensions.iter().zip(&dimensions) {
            if !dimension.allowed.contains(&value) {
                return Err(ShapeError::Value(dimension, value));
            }
        }
        Ok(Shape { architecture, dimensions })
    }

    /// The smallest network of the architecture of this name.
    pub fn smallest_of(name: &str) -> Result<Shape, ShapeError> {
        let found = ARCHITECTURES.iter().find(|architecture| architecture.name == name);
        let architecture = found.ok_or_else(|| ShapeError::Architecture(name.into()))?;
        let dimensions = architecture.dimensions.iter().map(|dimension| dimension.allowed[0]).collect();
        Ok(Shape { architecture, dimensions })
    }

    /// The smallest network of the main architecture.
    pub fn smallest() -> Shape {
        Shape::smallest_of(ARCHITECTURES[0].name).expect("it is listed")
    }

    /// For each architecture, its two smallest shapes that differ in every dimension. Tests run on these.
    pub fn samples() -> impl Iterator<Item = Shape> {
        ARCHITECTURES.iter().flat_map(|architecture| {
            [0, 1].map(|place| {
                let value = |dimension: &Dimension| dimension.allowed[place.min(dimension.allowed.len() - 1)];
                Shape { architecture, dimensions: architecture.dimensions.iter().map(value).collect() }
            })
        })
    }

    /// The architecture.
    pub fn architecture(&self) -> &'static Architecture {
        self.architecture
    }

    /// The value of each of its dimensions.
    pub fn dimensions(&self) -> &[usize] {
        &self.dimensions
    }

    fn parameters(&self) -> Parameters {
        let mut parameters = Parameters::default();
        (self.architecture.parameters)(&mut parameters, &self.dimensions);
        parameters
    }

    /// Its matrices, in the order of a model's weights.
    pub fn matrices(&self) -> Vec<Matrix> {
        self.parameters().matrices
    }

    /// The name of each of those matrices: its path among the module's fields, such as `rounds.0.own.1`.
    pub fn matrix_names(&self) -> Vec<String> {
        let matrices = self.matrices();
        let mut names = vec![String::new(); matrices.len()];
        name_parameters(&(self.architecture.fields)(&self.dimensions), &[], &mut names);
        for (number, matrix) in matrices.iter().enumerate() {
            if let Some(variation) = matrix.variation {
                names[number] = format!("{}.variation.{}", names[variation.of], variation.crossings);
            }
        }
        names
    }

    /// The number of weights.
    pub fn weight_count(&self) -> usize {
        self.parameters().weight_count()
    }
}

/// Gives each parameter in `module`, which lies at `path`, its place in `names`.
fn name_parameters(module: &Value, path: &[&str], names: &mut [String]) {
    let mut enter = |key: &str, part: &Value| name_parameters(part, &[path, &[key]].concat(), names);
    match module {
        Value::Object(fields) => fields.iter().for_each(|(key, field)| enter(key, field)),
        Value::Array(items) => (0..).zip(items).for_each(|(place, item)| enter(&place.to_string(), item)),
        number => {
            names[number.as_u64().expect("a module's other fields are skipped") as usize] = path.join(".")
        }
    }
}

impl PartialEq for Shape {
    fn eq(&self, other: &Shape) -> bool {
        self.architecture.name == other.architecture.name && self.dimensions == other.dimensions
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.architecture.name, self.dimensions)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn each_matrix_has_a_name_of_its_own() {
        for shape in Shape::samples() {
            let names: HashSet<String> = shape.matrix_names().into_iter().collect();
            assert!(
                names.len() == shape.matrices().len() && names.contains("heads.move_source"),
                "{shape:?}"
            );
            assert!(!names.contains(""), "{shape:?}");
        }
    }
}
