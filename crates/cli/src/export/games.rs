//! `uttt export --format npz`.

use std::io::{self, Seek};
use std::path::Path;

use anyhow::{Context, Result, bail};
use uttt_bot::player::Spec;
use uttt_files::write_atomically_from;
use uttt_game::{Rules, RulesChoice};
use uttt_network::load_model;
use uttt_run::{RunDir, Source};
use uttt_selfplay::Arrays;

use crate::args::usage;
use crate::out_file::OutFile;
use crate::{signals, terminal};

pub(crate) fn run(source: &Spec, rules: Option<Rules>, out: &Path, force: bool) -> Result<()> {
    let Some(path) = source.path().filter(|path| !path.is_file() || load_model(path).is_err()) else {
        return Err(usage(format!("{source} has no games; name a run's directory, or a file of records")));
    };
    let games = Source::find(path)?;
    let file = OutFile::claim(out, force, |_| false)?;
    let stop = signals::stop()?;
    let goes_on = || if stop.is_raised() { Err(io::Error::other("stopped")) } else { Ok(()) };
    let cannot_write = || file.refusal();

    // The system's folder for temporary files may be in memory.
    let folder = out.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let scratch = || tempfile::tempfile_in(folder).with_context(cannot_write);
    let mut arrays = Arrays::new(scratch()?);
    let mut shared_rules = rules;
    let mut is_usage = false;
    let read = games.read(RulesChoice::new(None, rules), &mut |game| {
        let own = game.rules();
        match (*shared_rules.get_or_insert(own), rules) {
            (shared, _) if shared == own => goes_on()
                .and_then(|()| arrays.add(game))
                .map_err(|fault| format!("{}: {fault}", cannot_write())),
            (_, Some(_)) => {
                is_usage = true;
                Err(format!("it has {own} rules; leave out --rules"))
            }
            (shared, None) => Err(format!(
                "it has {own} rules, and the games before it have {shared}; export each kind alone"
            )),
        }
    });
    read.map_err(|fault| if is_usage { usage(fault) } else { fault.into() })?;
    if arrays.games() == 0 {
        bail!(
            "there are no games in {}; name a run that `uttt train` has made, or a file of records",
            path.display()
        );
    }
    let mut archive = scratch()?;
    let written = arrays.write(&mut archive, &goes_on).and_then(|()| archive.rewind());
    written.and_then(|()| write_atomically_from(out, archive)).with_context(cannot_write)?;

    terminal::log(format!(
        "Wrote {}: {} positions of {} games.",
        out.display(),
        arrays.positions(),
        arrays.games()
    ));
    if let Some(first) = RunDir::new(path).played_generations().first().filter(|&&first| first > 1) {
        terminal::log(format!(
            "The run has kept its games from generation {first} on. With `--set replay.keep_all=true`, a run keeps them all."
        ));
    }
    Ok(())
}
