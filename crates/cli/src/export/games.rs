//! `uttt export --format npz`.

use std::io::{self, ErrorKind, Seek};
use std::path::Path;

use anyhow::{Context, Result, bail};
use uttt_bot::player::Spec;
use uttt_files::{LoadError, write_atomically_from};
use uttt_game::Rules;
use uttt_run::RunDir;
use uttt_selfplay::Arrays;
use uttt_selfplay::Shard;

use crate::args::usage;
use crate::out_file::OutFile;
use crate::{signals, terminal};

pub(crate) fn run(source: &Spec, rules: Option<Rules>, out: &Path, force: bool) -> Result<()> {
    let Some(dir) = source.path().filter(|path| !path.is_file()).map(RunDir::new) else {
        return Err(usage(format!("{source} has no games; name a run's directory")));
    };
    let generations = dir.played_generations();
    let Some(&first) = generations.first() else {
        bail!(
            "there are no self-play games in {}; name a run that `uttt train` has made",
            dir.path().display()
        );
    };
    let file = OutFile::claim(out, force, |_| false)?;
    let stop = signals::stop()?;
    let goes_on = || if stop.is_raised() { Err(io::Error::other("stopped")) } else { Ok(()) };
    let cannot_write = || file.refusal();

    // The system's folder for temporary files may be in memory.
    let folder = out.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let scratch = || tempfile::tempfile_in(folder).with_context(cannot_write);
    let mut arrays = Arrays::new(scratch()?);
    for path in generations.into_iter().map(|generation| dir.games(generation)) {
        let shard = match Shard::load(&path) {
            // A trainer has just dropped it from its window.
            Err(LoadError::Io(fault)) if fault.kind() == ErrorKind::NotFound => continue,
            shard => shard.with_context(|| format!("cannot read {}", path.display()))?,
        };
        if rules.is_some_and(|rules| rules != shard.rules) {
            return Err(usage(format!("this run's games have {} rules; leave out --rules", shard.rules)));
        }
        goes_on().and_then(|()| arrays.add(&shard)).with_context(cannot_write)?;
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
    if first > 1 {
        terminal::log(format!(
            "The run has kept its games from generation {first} on. With `--set replay.keep_all=true`, a run keeps them all."
        ));
    }
    Ok(())
}
