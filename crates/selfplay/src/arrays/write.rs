//! Writing games as arrays.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use npyz::{AutoSerialize, WriteOptions, WriterBuilder};
use uttt_game::{Position, Verdict, Wdl};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::{Spool, Step, TrainingGame, policy_target, score_targets};

/// A searched position.
struct SearchedPosition<'a> {
    /// Its game's number among all, from 0.
    game: i64,
    position: &'a Position,
    step: &'a Step,
    /// How the game ended for the side to move, if it has ended.
    result: Option<Verdict>,
    is_taught: bool,
}

/// Games on their way into arrays. Each array is one pass over them, so they wait in a file, and memory holds one game.
pub struct Arrays {
    spool: Spool,
    offsets: Vec<u64>,
    positions: usize,
}

impl Arrays {
    /// No games yet. They will wait in `scratch`, which is empty.
    pub fn new(scratch: File) -> Arrays {
        Arrays { spool: Spool::new(scratch), offsets: Vec::new(), positions: 0 }
    }

    /// Adds a game.
    pub fn add(&mut self, game: TrainingGame) -> io::Result<()> {
        self.positions += game.steps.len();
        self.offsets.push(self.spool.add(game)?);
        Ok(())
    }

    /// The number of games so far.
    pub fn games(&self) -> usize {
        self.offsets.len()
    }

    /// The number of their searched positions.
    pub fn positions(&self) -> usize {
        self.positions
    }

    /// Writes the archive to `out`. `goes_on` is asked before each game, and its error ends the work.
    pub fn write(&self, out: &mut File, goes_on: &dyn Fn() -> io::Result<()>) -> io::Result<()> {
        let mut archive = Archive { zip: ZipWriter::new(BufWriter::new(out)), arrays: self, goes_on };
        archive.add("squares", |row| row.position.squares())?;
        archive.add("side", |row| [row.position.side_to_move().number()])?;
        archive.add("legal", |row| row.position.legal_squares())?;
        archive
            .add("policy", |row| row.position.legal_moves().by_square(policy_target(&row.step.weights)))?;
        archive.add("wdl", |row| row.result.map_or([0.0; 3], |result| Wdl::from(result).to_array()))?;
        archive.add("search_wdl", |row| row.step.wdl.to_array())?;
        archive.add("move_scores", |row| {
            let scores = row.position.legal_moves().by_square(score_targets(&row.step.scores));
            scores.map(|score| score.unwrap_or(f32::NAN))
        })?;
        archive.add("taught", |row| [row.is_taught])?;
        archive.add("move", |row| [row.step.mv.square() as i8])?;
        archive.add("game", |row| [row.game])?;
        archive.zip.finish()?.flush()
    }

    fn each_row(
        &self,
        goes_on: &dyn Fn() -> io::Result<()>,
        mut take: impl FnMut(&SearchedPosition<'_>) -> io::Result<()>,
    ) -> io::Result<()> {
        for (&offset, number) in self.offsets.iter().zip(0..) {
            goes_on()?;
            let game = self.spool.get(offset)?;
            for (position, step) in game.positions() {
                take(&SearchedPosition {
                    game: number,
                    position: &position,
                    step,
                    result: game.result.map(|result| result.for_side(position.side_to_move())),
                    is_taught: game.is_taught,
                })?;
            }
        }
        Ok(())
    }
}

struct Archive<'a> {
    zip: ZipWriter<BufWriter<&'a mut File>>,
    arrays: &'a Arrays,
    goes_on: &'a dyn Fn() -> io::Result<()>,
}

impl Archive<'_> {
    /// Adds the array whose rows `values` gives. With one value a row, it has one dimension.
    fn add<T: AutoSerialize, const N: usize>(
        &mut self,
        name: &str,
        values: fn(&SearchedPosition<'_>) -> [T; N],
    ) -> io::Result<()> {
        let options = SimpleFileOptions::default().large_file(true).compression_level(Some(1));
        self.zip.start_file(format!("{name}.npy"), options)?;
        let shape = [self.arrays.positions as u64, N as u64];
        let mut entry = BufWriter::new(&mut self.zip);
        let header = WriteOptions::new().default_dtype().shape(&shape[..N.min(2)]);
        let mut array = header.writer(&mut entry).begin_nd()?;
        self.arrays.each_row(self.goes_on, |row| array.extend(values(row)))?;
        array.finish()?;
        entry.flush()
    }
}
