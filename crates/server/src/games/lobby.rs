//! The games in use. Each is loaded when a request names it, has a task that moves its bots and watches its clocks,
//! and leaves memory when it needs neither.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::time::{sleep, sleep_until};
use uttt_app::{Opponent, Opponents, Refusal, SIDES, Seat, Table};
use uttt_game::{Move, Side};
use uttt_search::Stop;

use super::room::Room;
use super::rooms::Rooms;
use super::{Store, Visit};
use crate::disk::blocking;
use crate::searches::{Searches, fresh_seed};

/// No game is made while this many are in memory. Twice as many may be, so that those begun can go on.
const MAX_GAMES: usize = 1000;
/// How long an unfinished game stays in memory after its last request.
const LINGER: Duration = Duration::from_secs(30);
/// How often clocks and absences are looked at.
const TICK: Duration = Duration::from_millis(200);
/// A player with no request open for this long has left. A page always has one open, but for moments.
const GAP: Duration = Duration::from_secs(2);
/// The least time between the moves of two bots, so that people can follow.
const PACE: Duration = Duration::from_millis(600);

pub(crate) struct Lobby {
    rooms: Rooms,
    pub(crate) store: Store,
    opponents: Arc<Opponents>,
    searches: Arc<Searches>,
    abandon_after: Duration,
}

impl Lobby {
    pub(crate) fn new(
        store: Store,
        opponents: Arc<Opponents>,
        searches: Arc<Searches>,
        abandon_after: Duration,
    ) -> Arc<Lobby> {
        Arc::new(Lobby { rooms: Rooms::default(), store, opponents, searches, abandon_after })
    }

    /// The room of the game `id`. If it is not in memory and fewer than `most` are, `table` gives it.
    async fn room(
        self: &Arc<Self>,
        id: String,
        most: usize,
        table: impl FnOnce(&Lobby) -> Result<Table, Refusal> + Send + 'static,
    ) -> Result<Arc<Room>, Refusal> {
        let busy = || Refusal::busy(format!("the server has {MAX_GAMES} games going; try again soon"));
        let slot = self.rooms.slot(id, most).ok_or_else(busy)?;
        let open = async {
            let lobby = Arc::clone(self);
            let room = Arc::new(Room::new(blocking(move || table(&lobby)).await?));
            tokio::spawn(Arc::clone(self).attend(Arc::clone(&room)));
            Ok(room)
        };
        slot.get_or_open(open).await
    }

    /// Stores a new game, and enters it.
    pub(crate) async fn create(
        self: &Arc<Self>,
        mut table: Table,
        token: Option<String>,
    ) -> Result<Visit, Refusal> {
        let room = self.room(table.id.clone(), MAX_GAMES, |lobby| {
            lobby.store.check_room()?;
            lobby.save(&mut table).map(|()| table)
        });
        Visit::new(room.await?, token.as_deref())
    }

    pub(crate) async fn enter(self: &Arc<Self>, id: String, token: Option<String>) -> Result<Visit, Refusal> {
        let room = self.room(id.clone(), 2 * MAX_GAMES, move |lobby| lobby.store.load(&id));
        Visit::new(room.await?, token.as_deref())
    }

    /// Changes the game of a visit, and returns it. Nothing changes unless it was stored.
    pub(crate) async fn act(
        self: &Arc<Self>,
        visit: &Visit,
        action: impl FnOnce(&mut Table, &[Side], Instant) -> Result<(), Refusal> + Send + 'static,
    ) -> Result<Table, Refusal> {
        let sides = visit.sides.clone();
        self.change(&visit.room, move |table, now| action(table, &sides, now)).await
    }

    async fn change(
        self: &Arc<Self>,
        room: &Arc<Room>,
        change: impl FnOnce(&mut Table, Instant) -> Result<(), Refusal> + Send + 'static,
    ) -> Result<Table, Refusal> {
        let lobby = Arc::clone(self);
        let room = Arc::clone(room);
        blocking(move || {
            let _writing = room.writing.lock().map_err(Refusal::internal)?;
            let mut table = room.table.borrow().clone();
            change(&mut table, Instant::now())?;
            lobby.save(&mut table)?;
            room.table.send_replace(table.clone());
            Ok(table)
        })
        .await
    }

    fn save(&self, table: &mut Table) -> Result<(), Refusal> {
        table.stamp(|position| self.opponents.advantage(position));
        self.store.save(table)
    }

    async fn attend(self: Arc<Self>, room: Arc<Room>) {
        tokio::select! {
            () = self.move_bots(&room) => {}
            () = self.referee(&room) => {}
        }
    }

    /// Ends the game on time or by absence. Returns when the room has left memory.
    async fn referee(self: &Arc<Self>, room: &Arc<Room>) {
        let mut began = Instant::now();
        loop {
            sleep(TICK).await;
            let now = Instant::now();
            let table = room.table.borrow().clone();
            // Absence counts only once both seats are taken.
            began = if table.is_playing() { began } else { now };
            let left_at = |side| {
                let since = room.quiet_since(Some(side))?.max(began);
                (now - since > GAP.min(self.abandon_after)).then_some(since)
            };
            let return_by = SIDES.map(|side| left_at(side).map(|since| since + self.abandon_after));
            let tick = move |table: &mut Table, now| {
                table.tick(return_by, now);
                Ok(())
            };
            let mut ticked = table.clone();
            ticked.tick(return_by, now);
            if ticked != table {
                // If it cannot be stored, the next tick tries again.
                let _ = self.change(room, tick).await;
            }
            let is_idle = room.quiet_since(None).is_some_and(|since| table.is_over() || now - since > LINGER);
            if is_idle && !table.needs_referee() && self.rooms.close(room, table.version) {
                return;
            }
        }
    }

    /// Plays the bots' moves, for ever.
    async fn move_bots(self: &Arc<Self>, room: &Arc<Room>) {
        let mut changes = room.table.subscribe();
        let mut loaded = [None, None];
        while let Ok(table) =
            changes.wait_for(|table| table.bot_to_move().is_some()).await.map(|table| table.clone())
        {
            let start = Instant::now();
            let chosen = self.choose(&table, &mut loaded[table.turn().index()]).await;
            let trouble = chosen.as_ref().err().map(|refusal| refusal.reason.clone());
            if trouble != table.trouble {
                let note = move |table: &mut Table, _| {
                    table.trouble = trouble;
                    Ok(())
                };
                let _ = self.change(room, note).await;
            }
            let Ok((mv, spent)) = chosen else {
                sleep(GAP).await;
                continue;
            };
            if table.has_only_bots() {
                sleep_until((start + PACE).into()).await;
            }
            // The move may come after a resignation, or find the disk full.
            if self.change(room, move |table, now| table.play_for_bot(mv, spent, now)).await.is_err() {
                sleep(GAP).await;
            }
        }
    }

    /// The bot whose turn it is.
    fn load_bot(&self, table: &Table) -> Result<Opponent, Refusal> {
        match &table.seats[table.turn().index()] {
            Seat::Bot { copy: Some(copy), .. } => {
                Opponent::from_model(&self.store.model(copy.id)?, &copy.parts)
            }
            _ => self.opponents.load(table.bot_to_move().unwrap_or_default(), table.game.position().rules()),
        }
    }

    /// The move of the bot whose turn it is, and the time that its search took.
    async fn choose(
        self: &Arc<Self>,
        table: &Table,
        loaded: &mut Option<Opponent>,
    ) -> Result<(Move, Duration), Refusal> {
        let lobby = Arc::clone(self);
        let table = table.clone();
        let known = loaded.clone();
        let search = move |stop: &Stop| {
            let opponent = known.map_or_else(|| lobby.load_bot(&table), Ok)?;
            Ok((opponent.choose(&table, fresh_seed()?, stop)?, opponent))
        };
        let (chosen, opponent) = self.searches.run(search).await?;
        *loaded = Some(opponent);
        Ok(chosen)
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::timeout;
    use uttt_app::NewGame;

    use super::*;

    #[tokio::test]
    async fn a_game_in_memory_is_entered_while_others_wait_for_the_disk() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&folder.path().join("games")).unwrap();
        let opponents = Arc::new(Opponents::new(1));
        let lobby = Lobby::new(store, opponents, Arc::new(Searches::new(1).unwrap()), LINGER);
        let request: NewGame =
            serde_json::from_str(r#"{"x": {"kind": "human"}, "o": {"kind": "invite"}}"#).unwrap();
        let table = request.table("open".into(), "token", &lobby.opponents, &|_| Ok(0), None).unwrap();
        let _first = lobby.create(table, None).await.unwrap();

        let (release, released) = std::sync::mpsc::channel::<()>();
        let stuck =
            lobby.room("stuck".into(), 2, move |_| Err(Refusal::internal(released.recv().unwrap_err())));
        let other = async {
            let entered = timeout(LINGER, lobby.enter("open".into(), None)).await;
            drop(release);
            entered
        };
        let (stuck, other) = tokio::join!(stuck, other);
        assert!(stuck.is_err() && other.unwrap().is_ok());
        // The game that could not be loaded holds no place.
        assert!(lobby.rooms.slot("third".into(), 2).is_some());
    }
}
