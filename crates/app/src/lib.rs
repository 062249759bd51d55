//! The pages, and the answers that they need, with no network and no disk of their own.
//!
//! The server puts HTTP around them. The static site runs them in the browser, through [`Local`].

mod changes;
mod frame;
pub mod limits;
mod local;
mod offers;
mod opponents;
pub mod pages;
mod puzzles;
mod questions;
mod reading;
mod refusal;
mod request;
#[cfg(feature = "axum")]
mod responses;
mod seat;
mod stored_game;
mod stored_seats;
mod study;
mod table;
mod view;

pub use changes::{Join, NewGame, Play, RematchOffer};
pub use local::{Local, Reply};
pub use offers::Offer;
pub use opponents::{Opponent, Opponents};
pub use puzzles::{AttemptRequest, PuzzleRequest};
pub use questions::{MoveRequest, PositionsRequest};
pub use reading::ReadRequest;
pub use refusal::Refusal;
pub use request::{Action, GameIds, Question, Request, Unrouted, Wait};
pub use seat::{ModelCopy, Seat};
pub use study::{LinesRequest, ReviewRequest};
pub use table::{SIDES, Table};
pub use view::view;
