//! Games on the server: a table is one game's state, the store keeps every table, and the lobby runs those in use.

mod lobby;
mod room;
mod rooms;
mod store;
mod table;

pub(crate) use lobby::Lobby;
pub(crate) use room::Visit;
pub(crate) use store::Store;
pub(crate) use table::{ModelCopy, SIDES, Seat, Table, TimeControl};
