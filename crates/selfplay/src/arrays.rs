//! Self-play games as numpy's `.npz`, with a row for each searched position. `docs/files.md` lists the arrays.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};

use crate::{Shard, Step, policy_target};
use npyz::{AutoSerialize, WriteOptions, WriterBuilder};
use uttt_game::{Move, Position, Verdict, Wdl};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// A searched position.
struct SearchedPosition<'a> {
    /// Its game's number among all, from 0.
    game: i64,
    position: &'a Position,
    step: &'a Step,
    /// How the game ended for the side to move.
    result: Verdict,
}

impl SearchedPosition<'_> {
    fn marks(&self) -> [i8; 81] {
        let mut squares = [0; 81];
        for (square, mv) in squares.iter_mut().zip(Move::row_by_row()) {
            *square = self.position.mark(mv).map_or(0, |side| 1 + side.index() as i8);
        }
        squares
    }
}

/// Games on their way into arrays. Each array is one pass over them, so they wait in a file, and memory holds one shard.
pub struct Arrays {
    shards: File,
    /// The bytes of each shard there.
    lengths: Vec<usize>,
    games: usize,
    positions: usize,
}

impl Arrays {
    /// No games yet. They will wait in `scratch`, which is empty.
    pub fn new(scratch: File) -> Arrays {
        Arrays { shards: scratch, lengths: Vec::new(), games: 0, positions: 0 }
    }

    /// Adds games.
    pub fn add(&mut self, shard: &Shard) -> io::Result<()> {
        let bytes = shard.to_bytes();
        self.lengths.push(bytes.len());
        self.games += shard.games.len();
        self.positions += shard.games.iter().map(|game| game.steps.len()).sum::<usize>();
        self.shards.write_all(&bytes)
    }

    /// The number of games so far.
    pub fn games(&self) -> usize {
        self.games
    }

    /// The number of their searched positions.
    pub fn positions(&self) -> usize {
        self.positions
    }

    /// Writes the archive to `out`. `goes_on` is asked before each shard, and its error ends the work.
    pub fn write(&mut self, out: &mut File, goes_on: &dyn Fn() -> io::Result<()>) -> io::Result<()> {
        let mut archive = Archive { zip: ZipWriter::new(BufWriter::new(out)), arrays: self, goes_on };
        archive.add("squares", |row| row.marks())?;
        archive.add("side", |row| [1 + row.position.side_to_move().index() as i8])?;
        archive.add("legal", |row| row.position.legal_moves().by_square(std::iter::repeat(true)))?;
        archive
            .add("policy", |row| row.position.legal_moves().by_square(policy_target(&row.step.weights)))?;
        archive.add("wdl", |row| Wdl::from(row.result).to_array())?;
        archive.add("search_wdl", |row| row.step.wdl.to_array())?;
        archive.add("move", |row| [row.step.mv.square() as i8])?;
        archive.add("game", |row| [row.game])?;
        archive.zip.finish()?.flush()
    }

    fn each_row(
        &mut self,
        goes_on: &dyn Fn() -> io::Result<()>,
        mut take: impl FnMut(&SearchedPosition<'_>) -> io::Result<()>,
    ) -> io::Result<()> {
        self.shards.rewind()?;
        let mut numbers = 0..;
        for &length in &self.lengths {
            goes_on()?;
            let mut bytes = vec![0; length];
            self.shards.read_exact(&mut bytes)?;
            let shard = Shard::from_bytes(&bytes).map_err(io::Error::other)?;
            for (game, number) in shard.games.iter().zip(&mut numbers) {
                let positions = game.positions(shard.rules);
                let outcome = positions[game.steps.len()].outcome().expect("a shard's games are finished");
                for (position, step) in positions.iter().zip(&game.steps) {
                    take(&SearchedPosition {
                        game: number,
                        position,
                        step,
                        result: outcome.for_side(position.side_to_move()),
                    })?;
                }
            }
        }
        Ok(())
    }
}

struct Archive<'a> {
    zip: ZipWriter<BufWriter<&'a mut File>>,
    arrays: &'a mut Arrays,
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
