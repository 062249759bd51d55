//! The bundled models, for the library and for the binary.

use uttt_arena::Champions;

const STANDARD: &[u8] = include_bytes!("../models/champion.uttt");

pub(crate) static CHAMPIONS: Champions = Champions { standard: STANDARD, codingame: STANDARD };
