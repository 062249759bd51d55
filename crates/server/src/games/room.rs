//! A game that is in memory, and who is looking at it.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use tokio::sync::watch;
use uttt_app::{Refusal, Table};
use uttt_game::Side;

/// The requests of one side, or of anyone.
#[derive(Clone, Copy)]
struct Presence {
    open: usize,
    last: Instant,
}

/// The place of anyone's presence, after those of X and O.
const ANYONE: usize = 2;

pub(super) struct Room {
    pub(super) table: watch::Sender<Table>,
    /// Held from reading the table until its change is stored and announced.
    pub(super) writing: Mutex<()>,
    presence: Mutex<[Presence; 3]>,
}

impl Room {
    pub(super) fn new(table: Table) -> Room {
        let presence = Mutex::new([Presence { open: 0, last: Instant::now() }; 3]);
        Room { table: watch::Sender::new(table), writing: Mutex::default(), presence }
    }

    fn presence(&self) -> MutexGuard<'_, [Presence; 3]> {
        self.presence.lock().expect("counting does not panic")
    }

    /// When the last request of `side`, or of anyone, ended; `None` while one is open.
    pub(super) fn quiet_since(&self, side: Option<Side>) -> Option<Instant> {
        let presence = self.presence()[side.map_or(ANYONE, Side::index)];
        (presence.open == 0).then_some(presence.last)
    }
}

/// One request's stay in a room. A player is present for as long as one lasts.
pub(crate) struct Visit {
    pub(super) room: Arc<Room>,
    /// The sides that the request's token may move. A spectator has none.
    pub(crate) sides: Vec<Side>,
}

impl Visit {
    pub(super) fn new(room: Arc<Room>, token: Option<&str>) -> Result<Visit, Refusal> {
        let sides = token.map_or(Vec::new(), |token| room.table.borrow().sides(token));
        if token.is_some() && sides.is_empty() {
            return Err(Refusal::forbidden("that token holds no seat in this game"));
        }
        let visit = Visit { room, sides };
        visit.count(1);
        Ok(visit)
    }

    fn count(&self, change: isize) {
        let mut presence = self.room.presence();
        for place in self.sides.iter().map(|side| side.index()).chain([ANYONE]) {
            presence[place] =
                Presence { open: presence[place].open.saturating_add_signed(change), last: Instant::now() };
        }
    }

    /// The game as it stands.
    pub(crate) fn table(&self) -> Table {
        self.room.table.borrow().clone()
    }

    /// Waits until the game's version is not `seen`.
    pub(crate) async fn changed_from(&self, seen: u64) {
        // The sender lives as long as the room.
        let _ = self.room.table.subscribe().wait_for(|table| table.version != seen).await;
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        self.count(-1);
    }
}
