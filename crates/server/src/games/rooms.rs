//! The list of the games in memory. Its lock is never held while a game is read or stored.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use tokio::sync::OnceCell;
use uttt_app::Refusal;

use super::room::Room;

/// Empty while its game is on the way from the disk.
type Cell = Arc<OnceCell<Arc<Room>>>;

#[derive(Default)]
pub(super) struct Rooms(Mutex<HashMap<String, Cell>>);

/// A request's hold on one game's place in the list. If no holder opens a room there, the last one frees it.
pub(super) struct Slot<'a> {
    rooms: &'a Rooms,
    id: String,
    cell: Cell,
}

impl Rooms {
    fn list(&self) -> MutexGuard<'_, HashMap<String, Cell>> {
        self.0.lock().expect("the list of rooms does not panic")
    }

    /// The place of the game `id`; `None` if it has none and `most` games have.
    pub(super) fn slot(&self, id: String, most: usize) -> Option<Slot<'_>> {
        let mut list = self.list();
        if list.len() >= most && !list.contains_key(&id) {
            return None;
        }
        let cell = Arc::clone(list.entry(id.clone()).or_default());
        Some(Slot { rooms: self, id, cell })
    }

    /// Drops a room whose game is still at `version`, unless a request or a change is under way. Says whether it did.
    pub(super) fn close(&self, room: &Arc<Room>, version: u64) -> bool {
        let mut list = self.list();
        let table = room.table.borrow();
        let has_no_slot = list.get(&table.id).is_some_and(|cell| Arc::strong_count(cell) == 1);
        // The room's two owners are then the list and the caller.
        let is_unused = has_no_slot && Arc::strong_count(room) == 2 && table.version == version;
        is_unused && list.remove(&table.id).is_some()
    }
}

impl Slot<'_> {
    /// The room that is here, or else the one from `open`. Requests for one game wait for each other, and for no others.
    pub(super) async fn get_or_open(
        &self,
        open: impl Future<Output = Result<Arc<Room>, Refusal>>,
    ) -> Result<Arc<Room>, Refusal> {
        self.cell.get_or_try_init(|| open).await.cloned()
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        let mut list = self.rooms.list();
        if !self.cell.initialized() && Arc::strong_count(&self.cell) == 2 {
            list.remove(&self.id);
        }
    }
}
