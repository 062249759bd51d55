//! What the jobs of one generation share, beside their numbers.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use uttt_files::{Format, LoadError};
use uttt_game::Game;
use uttt_network::{Model, Network};

use crate::shard::StoredGame;
use crate::teacher::Recipe;
use crate::{Teacher, TrainingGame};

/// It only travels to workers, which have the trainer's version.
const FORMAT: Format = Format { magic: *b"UTTTMATL", version: 1, noun: "generation's materials" };

/// The model that plays, and whatever the user has added.
#[derive(Clone)]
pub struct Materials {
    model: Model,
    pub(crate) network: Arc<Network>,
    /// By a game's number, where it starts in place of a random opening.
    pub openings: BTreeMap<u32, Game>,
    /// By their numbers, the games that are only to be labelled.
    pub data: BTreeMap<u32, TrainingGame>,
    /// It labels the `data`; or, if there is none, the games that the model plays.
    pub teacher: Option<Arc<Teacher>>,
}

#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    model: Vec<u8>,
    /// As games with no steps.
    openings: BTreeMap<u32, StoredGame<'a>>,
    data: BTreeMap<u32, StoredGame<'a>>,
    teacher: Option<Recipe>,
}

impl Materials {
    /// Plain self-play by `model`.
    pub fn new(model: &Model) -> Materials {
        Materials::with_network(model, Arc::new(Network::new(model)))
    }

    /// The same, for a model whose `network` is ready.
    pub fn with_network(model: &Model, network: Arc<Network>) -> Materials {
        Materials {
            model: model.clone(),
            network,
            openings: BTreeMap::new(),
            data: BTreeMap::new(),
            teacher: None,
        }
    }

    /// The bytes that a worker is sent.
    pub fn to_bytes(&self) -> Vec<u8> {
        fn stored(games: &BTreeMap<u32, TrainingGame>) -> BTreeMap<u32, StoredGame<'_>> {
            games.iter().map(|(&number, game)| (number, StoredGame::new(game))).collect()
        }
        let unplayed = |(&number, opening): (&u32, &Game)| {
            (
                number,
                TrainingGame { opening: opening.clone(), steps: Vec::new(), result: None, is_taught: false },
            )
        };
        FORMAT.encode(&Stored {
            model: self.model.to_bytes(),
            openings: stored(&self.openings.iter().map(unplayed).collect()),
            data: stored(&self.data),
            teacher: self.teacher.as_ref().map(|teacher| teacher.recipe.clone()),
        })
    }

    /// Reads those bytes, and checks all that they hold.
    pub fn from_bytes(bytes: &[u8]) -> Result<Materials, LoadError> {
        let stored: Stored<'_> = FORMAT.decode(bytes)?;
        let model = Model::from_bytes(&stored.model)?;
        let replay = |games: BTreeMap<u32, StoredGame<'_>>| {
            let games = games.into_iter().map(|(number, game)| Some((number, game.replay(model.rules())?)));
            games.collect::<Option<BTreeMap<_, _>>>().ok_or_else(|| FORMAT.damaged("a game breaks the rules"))
        };
        let teacher =
            stored.teacher.map(Teacher::new).transpose().map_err(|reason| FORMAT.damaged(&reason))?;
        Ok(Materials {
            openings: replay(stored.openings)?
                .into_iter()
                .map(|(number, game)| (number, game.opening))
                .collect(),
            data: replay(stored.data)?,
            teacher: teacher.map(Arc::new),
            ..Materials::new(&model)
        })
    }
}
