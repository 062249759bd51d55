//! The bundled models.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use uttt_game::Rules;
use uttt_network::{Model, Network};

use crate::player::FoundBook;
use crate::player::books::parse_book;

/// The bundled model for `rules`.
pub fn champion(rules: Rules) -> Model {
    let bytes = match rules {
        Rules::Standard => uttt_models::CHAMPION,
        Rules::Codingame => uttt_models::CHAMPION_CODINGAME,
    };
    Model::from_bytes(bytes).expect("the bundled models are sound")
}

/// The book of `model`, which is a bundled one.
pub(crate) fn champion_book(model: &Model) -> FoundBook {
    let text = match model.rules() {
        Rules::Standard => uttt_models::BOOK,
        Rules::Codingame => uttt_models::BOOK_CODINGAME,
    };
    parse_book(text, Path::new("of the champion"), model)
}

/// The bundled model for `rules` with its book, made ready for play when it is first needed.
pub(crate) fn ready_champion(rules: Rules) -> (Arc<Network>, Arc<FoundBook>) {
    static STANDARD: OnceLock<(Arc<Network>, Arc<FoundBook>)> = OnceLock::new();
    static CODINGAME: OnceLock<(Arc<Network>, Arc<FoundBook>)> = OnceLock::new();
    let ready = match rules {
        Rules::Standard => &STANDARD,
        Rules::Codingame => &CODINGAME,
    };
    let prepare = || {
        let model = champion(rules);
        (Arc::new(Network::new(&model)), Arc::new(champion_book(&model)))
    };
    ready.get_or_init(prepare).clone()
}

/// The network of the bundled model for `rules`.
pub fn champion_network(rules: Rules) -> Arc<Network> {
    ready_champion(rules).0
}
