//! The bundled models, for the library and for the binary.

use uttt_arena::Champions;

pub(crate) static CHAMPIONS: Champions = Champions {
    standard: include_bytes!("../models/champion.uttt"),
    codingame: include_bytes!("../models/champion-codingame.uttt"),
};
