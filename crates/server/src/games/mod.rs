//! Games on the server: the store keeps every table, and the lobby runs those in use.

mod lobby;
mod room;
mod rooms;
mod store;

pub(crate) use lobby::Lobby;
pub(crate) use room::Visit;
pub(crate) use store::Store;
