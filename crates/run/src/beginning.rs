//! The settings and the first model of a new run.

use uttt_game::Rng;
use uttt_network::{Checkpoint, Model, Shape};
use uttt_selfplay::Job;

use crate::settings::{Difference, Layer, Settings, SettingsError};
use crate::{Request, RunError, Start};

/// The preset that holds the defaults of a run that goes on from a model.
const CONTINUE: &str = "continue";

/// The settings that the user has given a new run.
#[derive(Clone, Debug)]
pub struct Stated {
    /// Those of `--config`.
    pub file: Option<Layer>,
    /// Those of `--set`.
    pub assignments: Layer,
}

impl Stated {
    fn layers(&self) -> Vec<&Layer> {
        self.file.iter().chain([&self.assignments]).collect()
    }

    /// Whether `key` is among them.
    pub fn sets(&self, key: &str) -> bool {
        self.layers().iter().any(|layer| layer.sets(key))
    }

    /// Whether the file has a learning rate of its own. It is then a whole recipe, which builds on the usual defaults.
    pub fn is_recipe(&self) -> bool {
        self.file.as_ref().is_some_and(|file| file.sets("learner.learning_rate"))
    }
}

fn init_fault(reason: String) -> RunError {
    SettingsError::new("--init", reason).into()
}

/// The shape of a run from `init`: its own, but for each dimension that is stated to be larger.
fn shape_from(
    init: &Model,
    wanted: &Settings,
    stated: &Stated,
    notes: &mut Vec<String>,
) -> Result<Shape, RunError> {
    let mut own = wanted.clone();
    own.set_shape(init.shape());
    let architecture = init.shape().architecture();
    if let Some((key, _)) = stated.assignments.entries.iter().find(|(key, _)| !own.has(key)) {
        return Err(init_fault(format!(
            "the model is a {} network, which has no {key}; \
             to teach what it knows to another network, give it to --teacher",
            architecture.name
        )));
    }
    let is_same_architecture = architecture.name == wanted.shape().architecture().name;
    let mut dimensions = init.shape().dimensions().to_vec();
    for Difference { key, ours, theirs } in own.differences(wanted) {
        let is_assigned = stated.assignments.sets(&key);
        let place = architecture.dimensions.iter().position(|each| key == format!("network.{}", each.name));
        let larger = theirs.as_integer().filter(|_| theirs.as_integer() > ours.as_integer());
        match (place.zip(larger), stated.file.as_ref().filter(|file| file.sets(&key))) {
            (Some((place, larger)), file) if is_assigned || file.is_some() && is_same_architecture => {
                dimensions[place] = larger as usize;
            }
            _ if is_assigned => {
                return Err(init_fault(format!(
                    "the model has {key} = {ours}, not {theirs}, and it can only grow; \
                     to teach what it knows to another network, give it to --teacher"
                )));
            }
            (_, Some(file)) => {
                notes.push(format!("the model keeps its {key} = {ours}, though {} has {theirs}", file.origin))
            }
            (_, None) => {}
        }
    }
    Shape::new(architecture.name, dimensions).map_err(|fault| init_fault(format!("network.{fault}")))
}

impl Request {
    /// The settings that it states.
    pub fn stated(&self) -> Result<Stated, RunError> {
        let file = self.config.as_ref().map(|config| self.presets.layer(config)).transpose()?;
        Ok(Stated { file, assignments: Layer::from_assignments(&self.assignments)? })
    }

    /// The start that this request would have in an empty directory.
    pub fn fresh_start(&self) -> Result<Start, RunError> {
        let stated = self.stated()?;
        let going_on =
            self.presets.settings(CONTINUE).filter(|_| !self.init.is_empty() && !stated.is_recipe());
        self.begin(going_on.unwrap_or_else(|| self.presets.defaults()), stated)
    }

    /// The start of a run that has no checkpoint, with `base` for whatever is not `stated`.
    pub fn begin(&self, base: Settings, stated: Stated) -> Result<Start, RunError> {
        let planned = stated.file.iter().try_fold(base.clone(), Settings::overlaid)?.selfplay.games;
        let mut settings = base.with(&stated.layers())?;
        stated.assignments.check_effect(&settings)?;
        if !settings.data.sources.is_empty() && !stated.sets("data.games") && planned > 0 {
            // The preset's length and batches suit that many games.
            settings.data.games = planned.min(*Job::DATA_GAMES.end());
            settings = settings.with(&[])?;
        }
        if self.time.is_some()
            || stated.assignments.sets("generations") && !stated.assignments.sets("earlier_lengths")
        {
            settings.earlier_lengths.clear();
        }

        let mut notes = Vec::new();
        let mut rng = Rng::derive(settings.seed, &[u64::from_le_bytes(*b"weights.")]);
        let init = self.init.iter().find(|model| model.rules() == settings.rules).or(self.init.first());
        let model = match init {
            None => Model::random(settings.rules, settings.shape(), &mut rng),
            Some(init) => {
                let shape = shape_from(init, &settings, &stated, &mut notes)?;
                settings.set_shape(&shape);
                if !stated.sets("rules") {
                    settings.rules = init.rules();
                }
                let model =
                    if shape == *init.shape() { Some(init.clone()) } else { init.grown(shape, &mut rng) };
                let name = init.shape().architecture().name;
                let fault = || {
                    init_fault(format!(
                        "a {name} network cannot grow that way; give the model to --teacher instead"
                    ))
                };
                model.ok_or_else(fault)?.with_rules(settings.rules)
            }
        };
        let checkpoint = Checkpoint {
            generation: 0,
            settings: settings.to_toml(),
            init: init.map(Model::fingerprint),
            best: model.clone(),
            model,
            best_generation: 0,
            optimizer: Vec::new(),
        };
        Ok(Start { settings, checkpoint, notes, parent: None, stated: Some(stated) })
    }
}
