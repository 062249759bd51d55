//! Where a run starts, for each thing that a user can ask of it.

use std::fs;

use tempfile::TempDir;
use uttt_game::{Rng, Rules};
use uttt_network::{Checkpoint, Model, Shape};
use uttt_run::settings::{Config, Presets};
use uttt_run::{Request, RunDir, RunError, RunWriter, Start};

const PRESETS: Presets = Presets(&[("usual", "generations = 10\nlearner.batch = 100")]);

fn request(folder: &TempDir, assignments: &str) -> Request {
    Request {
        dir: RunDir::new(folder.path().join("run")),
        presets: PRESETS,
        config: None,
        assignments: assignments.split_whitespace().map(String::from).collect(),
        init: Vec::new(),
        from: None,
        time: None,
    }
}

fn with_config(request: Request, text: &str) -> Request {
    Request { config: Some(Config { origin: "mine.toml".into(), text: text.into() }), ..request }
}

/// Leaves what a trainer would after these generations.
fn train(request: &Request, generations: &[u32]) {
    let Start { settings, checkpoint, .. } = request.start().unwrap();
    let writer = RunWriter::lock(request.dir.clone()).unwrap();
    writer.save_config(&settings.to_toml()).unwrap();
    for &generation in generations {
        writer.save_checkpoint(&Checkpoint { generation, ..checkpoint.clone() }).unwrap();
    }
}

fn run_after(generations: &[u32]) -> TempDir {
    let folder = TempDir::new().unwrap();
    train(&request(&folder, ""), generations);
    folder
}

#[track_caller]
fn assert_refused(request: &Request, is_conflict: bool, message: &str) {
    let error = request.start().unwrap_err();
    assert!(error.to_string().contains(message), "{error}");
    assert_eq!(matches!(error, RunError::Conflict(_)), is_conflict, "{error}");
}

fn model(rules: Rules, seed: u64) -> Model {
    Model::random(rules, Shape::smallest(), &mut Rng::new(seed))
}

#[test]
fn an_unfinished_run_takes_changes_but_not_of_what_its_data_depend_on() {
    let folder = run_after(&[3, 4]);
    let start = request(&folder, "learner.batch=7 generations=5").start().unwrap();
    assert_eq!((start.checkpoint.generation, start.settings.learner.batch), (4, 7));
    assert_eq!(start.notes, ["generations changes from 10 to 5", "learner.batch changes from 100 to 7"]);
    for change in ["seed=2", "rules=codingame", "network.width=64"] {
        assert_refused(&request(&folder, change), true, "cannot change to");
    }
    for change in ["generations=3", "generations=4"] {
        assert_refused(&request(&folder, change), false, "has done 4 generations");
    }
}

#[test]
fn a_finished_run_takes_a_change_only_with_more_generations() {
    let folder = run_after(&[10]);
    assert!(request(&folder, "learner.batch=100").start().unwrap().notes.is_empty());
    assert!(request(&folder, "learner.batch=7 generations=11").start().is_ok());
    assert_refused(&request(&folder, "learner.batch=7"), true, "would train nothing");
    let config = request(&folder, "").dir.config();
    fs::write(&config, "selfplay.games = 7").unwrap();
    assert_refused(&request(&folder, ""), false, "selfplay.games = 500, so 7 would train nothing");
    assert_refused(&request(&folder, "learner.batch=7"), true, "learner.batch = 100");
}

#[test]
fn a_file_may_lengthen_a_run_and_must_otherwise_agree_with_it() {
    let folder = run_after(&[4]);
    let start = |text: &str| with_config(request(&folder, ""), text).start().unwrap();
    assert_eq!(start("generations = 11").settings.generations, 11);
    let kept = start("generations = 9\nnetwork.width = 64");
    assert_eq!((kept.settings, kept.notes.len()), (PRESETS.defaults(), 2));
    assert_refused(
        &with_config(request(&folder, ""), "learner.batch = 7"),
        true,
        "--set learner.batch=VALUE",
    );
    assert_refused(&with_config(request(&folder, ""), "seed = 7"), true, "the run has 1; leave out");
    assert!(with_config(request(&folder, "learner.batch=8"), "learner.batch = 7").start().is_ok());
}

#[test]
fn a_run_resumes_with_a_file_whose_dimensions_its_architecture_lacks() {
    let folder = run_after(&[4]);
    let presets = Presets(&[("usual", "network.architecture = 'cells-2'")]);
    let start = |text: &str| with_config(Request { presets, ..request(&folder, "") }, text).start();
    assert_eq!(start("network.encoder = 64").unwrap().settings, PRESETS.defaults());
    assert!(start("network.encodr = 64").is_err());
}

#[test]
fn a_run_with_no_checkpoint_keeps_its_saved_settings_unless_a_file_is_named() {
    let folder = run_after(&[]);
    fs::write(request(&folder, "").dir.config(), "generations = 3").unwrap();
    let saved = request(&folder, "").start().unwrap().settings;
    assert_eq!((saved.generations, saved.learner.batch), (3, 512));
    assert_eq!(with_config(request(&folder, ""), "").start().unwrap().settings, PRESETS.defaults());
}

#[test]
fn a_damaged_checkpoint_is_passed_over_and_a_run_with_none_is_not_begun_again() {
    let folder = run_after(&[3, 4]);
    let request = request(&folder, "");
    fs::write(request.dir.checkpoint(4), "UTTTCKPT").unwrap();
    let start = request.start().unwrap();
    assert!(start.checkpoint.generation == 3 && start.notes[0].contains("damaged"));
    fs::create_dir(request.dir.checkpoint(5)).unwrap();
    assert_refused(&request, false, "cannot read");
    fs::remove_dir(request.dir.checkpoint(5)).unwrap();
    fs::remove_file(request.dir.checkpoint(3)).unwrap();
    assert_refused(&request, false, "no checkpoint to resume from");
    fs::remove_file(request.dir.checkpoint(4)).unwrap();
    fs::write(request.dir.best(), "").unwrap();
    assert_refused(&request, false, "has none");
}

#[test]
fn a_first_model_keeps_its_shape_or_grows_and_is_chosen_by_the_rules() {
    let folder = TempDir::new().unwrap();
    let both = vec![model(Rules::Standard, 1), model(Rules::Codingame, 2)];
    let from =
        |init: &[Model], assignments: &str| Request { init: init.to_vec(), ..request(&folder, assignments) };
    assert_eq!(from(&both, "").start().unwrap().checkpoint.model, both[0]);
    assert_eq!(from(&both, "rules=codingame").start().unwrap().checkpoint.model, both[1]);
    assert_eq!(
        with_config(from(&both, ""), "rules = 'codingame'").start().unwrap().checkpoint.model,
        both[1]
    );
    let own = from(&both[1..], "").start().unwrap().settings;
    assert_eq!((own.rules, own.shape()), (Rules::Codingame, Shape::smallest()));
    let grown = from(&both, "network.rounds=3").start().unwrap().checkpoint.model;
    assert_eq!(grown.shape().dimensions()[..2], [16, 3]);
    assert_refused(&from(&[grown], "network.rounds=2"), false, "the model has network.rounds = 3, not 2");

    train(&from(&both[..1], "rules=codingame"), &[1]);
    assert_eq!(from(&both, "").start().unwrap().checkpoint.model.rules(), Rules::Codingame);
    assert_refused(&from(&both[1..], ""), true, "did not start from");
}

#[test]
fn a_request_that_the_usual_run_cannot_take_gets_a_directory_and_finds_it_again() {
    let folder = run_after(&[10]);
    let name =
        |assignments: &str| request(&folder, assignments).placed().dir.path().file_name().unwrap().to_owned();
    assert_eq!(["", "generations=20 learner.batch=7", "generations=2", "nonsense=1"].map(name), ["run"; 4]);
    assert_eq!(name("rules=codingame seed=2"), "run-codingame-seed2");
    let own = name("learner.batch=7");
    assert!(own != "run" && own != name("learner.batch=8"));
    train(&request(&folder, "learner.batch=7").placed(), &[10]);
    assert_eq!([name("learner.batch=7"), name("generations=20 learner.batch=7")], [own.clone(), own]);
}
