//! Games that wait in a file, because there may be too many for memory.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use crate::{Shard, TrainingGame};

/// A scratch file that holds each game as a shard of its own, after that shard's length.
pub struct Spool(File);

impl Spool {
    /// It keeps the games in `scratch`, which is empty.
    pub fn new(scratch: File) -> Spool {
        Spool(scratch)
    }

    /// Adds a game, and returns its offset.
    pub fn add(&mut self, game: TrainingGame) -> io::Result<u64> {
        let bytes = Shard { rules: game.rules(), games: vec![game] }.to_bytes();
        let offset = self.0.seek(SeekFrom::End(0))?;
        self.0.write_all(&[&(bytes.len() as u32).to_le_bytes()[..], &bytes].concat())?;
        Ok(offset)
    }

    /// The game at `offset`. One thread may read at a time.
    pub fn get(&self, offset: u64) -> io::Result<TrainingGame> {
        let mut file = &self.0;
        let mut length = [0; 4];
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut length)?;
        let mut bytes = vec![0; u32::from_le_bytes(length) as usize];
        file.read_exact(&mut bytes)?;
        Ok(Shard::from_bytes(&bytes).map_err(io::Error::other)?.games.remove(0))
    }
}
