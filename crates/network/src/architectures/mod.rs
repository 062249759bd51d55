//! The list of architectures.

use uttt_game::source::SourceFile;

use crate::Evaluator;
use crate::design::{Design, Dimension};
use crate::parameter::Parameters;

/// A kind of network, as the rest of the program sees it.
pub struct Architecture {
    /// Its name in settings and in model files.
    pub name: &'static str,
    /// The numbers that decide how large it is.
    pub dimensions: &'static [Dimension],
    /// The name of its module's type.
    pub type_name: &'static str,
    /// Its own source, with its module's file first.
    pub files: &'static [SourceFile],
    pub(crate) parameters: fn(&mut Parameters, &[usize]),
    /// The fields of its module, with the number of each parameter.
    pub(crate) fields: fn(&[usize]) -> serde_json::Value,
    pub(crate) evaluator: fn(&[usize], &[f32]) -> Box<dyn Evaluator>,
    #[cfg(feature = "train")]
    pub(crate) module: fn(&mut Parameters, &[usize]) -> Box<dyn crate::training::FloatModule>,
}

/// Declares each `file::Type`, and lists it. Any further files of its own follow a `+`.
macro_rules! architectures {
    ($($(#[$only:meta])? $file:ident::$design:ident $(+ $more:literal)*,)*) => {
        $($(#[$only])? pub(crate) mod $file;)*

        /// Every architecture, with the main one first. One that was released stays, so that its models keep playing.
        pub const ARCHITECTURES: &[Architecture] = &[$($(#[$only])? Architecture {
            name: $file::$design::NAME,
            dimensions: $file::$design::DIMENSIONS,
            type_name: stringify!($design),
            files: uttt_game::source_files![
                concat!("architectures/", stringify!($file), ".rs"),
                $(concat!("architectures/", $more)),*
            ],
            parameters: |parameters, dimensions| _ = $file::$design::new(parameters, dimensions),
            fields: |dimensions| serde_json::json!($file::$design::new(&mut Parameters::default(), dimensions)),
            evaluator: $file::$design::evaluator,
            #[cfg(feature = "train")]
            module: |parameters, dimensions| Box::new($file::$design::new(parameters, dimensions)),
        }),*];
    };
}

architectures! {
    phased::Phased,
    cells::Cells + "phased.rs",
    boards::Boards + "boards/baked.rs" + "boards/play.rs",
    tied::Tied,
    #[cfg(all(test, feature = "train"))] attention::Attention,
}
