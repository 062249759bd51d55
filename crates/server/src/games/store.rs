//! The SQLite file that holds every game: a row for each, written before anyone hears of a change.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use axum::http::StatusCode;
use rusqlite::{Connection, ErrorCode, OptionalExtension};
use uttt_app::{Refusal, Table};
use uttt_network::Model;

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"UTTT");
const VERSION: i32 = 2;
/// What makes each version of the file from the one before. A game that was last stored by version 1 has no checksum.
const SCHEMA: [&str; VERSION as usize] = [
    "CREATE TABLE games (id TEXT PRIMARY KEY, state TEXT NOT NULL);",
    "ALTER TABLE games ADD COLUMN checksum INTEGER;
     CREATE TABLE models (id INTEGER PRIMARY KEY, fingerprint INTEGER NOT NULL, bytes BLOB NOT NULL);
     CREATE INDEX models_by_fingerprint ON models (fingerprint);",
];
/// The most games in one file: a few GiB.
const MAX_GAMES: i64 = 1_000_000;

pub(crate) struct Store(Mutex<Connection>);

fn explain(fault: rusqlite::Error) -> String {
    match fault.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy) => "another server is using it".into(),
        Some(ErrorCode::NotADatabase) => "it is not a file of uttt's games".into(),
        _ => fault.to_string(),
    }
}

fn failure(fault: impl std::fmt::Display) -> Refusal {
    Refusal::internal(format!("cannot read or store the game: {fault}"))
}

/// Makes the file if there is none, for its owner alone. SQLite gives its side files the same permissions.
fn create_private(path: &Path) -> io::Result<()> {
    let mut options = File::options();
    options.append(true).create(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    // Closing a file that this process has open already would drop its locks.
    if path.exists() { Ok(()) } else { options.open(path).map(drop) }
}

/// Keeps other users from the seats' tokens, in a file that was made without [`create_private`] and in its side files.
#[cfg(unix)]
fn make_private(path: &Path) -> io::Result<()> {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;
    let path = path.canonicalize()?;
    for suffix in ["", "-wal", "-shm", "-journal"] {
        let mut name = path.clone().into_os_string();
        name.push(suffix);
        if let Ok(mode) = fs::metadata(&name).map(|file| file.permissions().mode())
            && mode & 0o077 != 0
        {
            fs::set_permissions(&name, fs::Permissions::from_mode(mode & 0o700))?;
        }
    }
    Ok(())
}

impl Store {
    /// Opens or makes the file, and keeps other processes out of it. Any other kind of file is left as it is.
    pub(crate) fn open(path: &Path) -> Result<Store, String> {
        create_private(path).map_err(|fault| fault.to_string())?;
        // SQLite gives names such as `:memory:` and `file:…` meanings of its own.
        let connection = Connection::open(Path::new(".").join(path)).map_err(explain)?;
        let inspect = || {
            connection.busy_timeout(Duration::from_millis(500))?;
            connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
            let number = |query: &str| connection.query_row(query, [], |row| row.get::<_, i32>(0));
            let tables = number("SELECT count(*) FROM sqlite_schema")?;
            Ok((tables, number("PRAGMA application_id")?, number("PRAGMA user_version")?))
        };
        let steps_taken = match inspect().map_err(explain)? {
            (0, 0, 0) => 0,
            (_, APPLICATION_ID, version @ 1..=VERSION) => version as usize,
            (_, APPLICATION_ID, _) => return Err("a newer uttt wrote it, so upgrade uttt".into()),
            _ => return Err("it is another program's database".into()),
        };
        #[cfg(unix)]
        make_private(path)
            .map_err(|fault| format!("other users could read the seats' tokens in it ({fault})"))?;
        let steps = SCHEMA[steps_taken..].concat();
        // A write-ahead log survives the death of the process at once, and that of the machine up to its last sync.
        let setup = format!(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
             BEGIN EXCLUSIVE;
             {steps}
             PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION};
             COMMIT;"
        );
        connection.execute_batch(&setup).map_err(explain)?;
        Ok(Store(Mutex::new(connection)))
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.0.lock().expect("no query panics")
    }

    pub(super) fn check_room(&self) -> Result<(), Refusal> {
        let count = self
            .connection()
            .query_row("SELECT max(rowid) FROM games", [], |row| row.get::<_, Option<i64>>(0));
        if count.map_err(failure)? >= Some(MAX_GAMES) {
            let reason = format!(
                "the server's file holds {MAX_GAMES} games; its owner must start it with another --db"
            );
            return Err(Refusal::new(StatusCode::INSUFFICIENT_STORAGE, reason));
        }
        Ok(())
    }

    pub(super) fn save(&self, table: &Table) -> Result<(), Refusal> {
        let state = serde_json::to_string(table).map_err(failure)?;
        let query =
            "INSERT INTO games VALUES (?1, ?2, ?3) ON CONFLICT (id) DO UPDATE SET state = ?2, checksum = ?3";
        self.connection()
            .execute(query, (&table.id, &state, crc32fast::hash(state.as_bytes())))
            .map(drop)
            .map_err(failure)
    }

    pub(crate) fn load(&self, id: &str) -> Result<Table, Refusal> {
        let query = "SELECT CAST(state AS BLOB), checksum FROM games WHERE id = ?1";
        let row = self.connection().query_row(query, [id], |row| <(Vec<u8>, Option<i64>)>::try_from(row));
        let missing = || Refusal::new(StatusCode::NOT_FOUND, "this server has no such game");
        let (state, checksum) = row.optional().map_err(failure)?.ok_or_else(missing)?;
        if checksum.is_some_and(|checksum| checksum != i64::from(crc32fast::hash(&state))) {
            return Err(failure(
                "it is damaged: its checksum is wrong; restore the server's file from a copy",
            ));
        }
        serde_json::from_slice(&state).map_err(failure)
    }

    /// Those of `ids` that name a game here.
    pub(crate) fn kept(&self, ids: Vec<String>) -> Result<Vec<String>, Refusal> {
        let connection = self.connection();
        let query = "SELECT value FROM json_each(?1) WHERE value IN (SELECT id FROM games)";
        let mut statement = connection.prepare(query).map_err(failure)?;
        let rows = statement.query_map([serde_json::json!(ids).to_string()], |row| row.get(0));
        rows.and_then(Iterator::collect).map_err(failure)
    }

    /// Stores `model` unless it is here already, and returns its number.
    pub(crate) fn keep_model(&self, model: &Model) -> Result<i64, Refusal> {
        let row = (model.fingerprint(), model.to_bytes());
        let connection = self.connection();
        let query = "SELECT id FROM models WHERE fingerprint = ?1 AND bytes = ?2";
        if let Some(id) =
            connection.query_row(query, (row.0, &row.1), |row| row.get(0)).optional().map_err(failure)?
        {
            return Ok(id);
        }
        connection
            .execute("INSERT INTO models (fingerprint, bytes) VALUES (?1, ?2)", row)
            .map_err(failure)?;
        Ok(connection.last_insert_rowid())
    }

    pub(super) fn model(&self, id: i64) -> Result<Model, Refusal> {
        let bytes = self
            .connection()
            .query_row("SELECT bytes FROM models WHERE id = ?1", [id], |row| row.get::<_, Vec<u8>>(0));
        Model::from_bytes(&bytes.map_err(failure)?).map_err(failure)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_not_ours_or_not_free_is_refused_and_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let [ours, newer, foreign, text] = ["a", "b", "c", "d"].map(|name| folder.path().join(name));
        let _first = Store::open(&ours).unwrap();
        Store::open(&newer).unwrap().connection().execute_batch("PRAGMA user_version = 3").unwrap();
        Connection::open(&foreign).unwrap().execute_batch("CREATE TABLE notes (text)").unwrap();
        std::fs::write(&text, "my notes").unwrap();
        assert_eq!(Store::open(&ours).err().unwrap(), "another server is using it");
        for (path, reason) in
            [(newer, "a newer uttt"), (foreign, "another program's"), (text, "not a file of")]
        {
            let before = std::fs::read(&path).unwrap();
            assert!(Store::open(&path).err().unwrap().contains(reason));
            assert_eq!(std::fs::read(&path).unwrap(), before);
        }
    }
}
