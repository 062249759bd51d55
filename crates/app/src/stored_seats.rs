//! The seats of a stored game, whose bots may have ids that are no longer on offer.

use serde::{Deserialize, Deserializer};

use crate::Seat;

/// For each of the ids `champion-1` to `champion-7`, the level that is nearest to its strength.
const NEAREST_LEVELS: [usize; 7] = [2, 3, 5, 6, 8, 9, 11];

pub(crate) fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<[Seat; 2], D::Error> {
    let mut seats = <[Seat; 2]>::deserialize(deserializer)?;
    for seat in &mut seats {
        if let Seat::Bot { name, opponent, copy: None, .. } = seat {
            migrate(name, opponent);
        }
    }
    Ok(seats)
}

fn migrate(name: &mut String, opponent: &mut String) {
    let (id, parts) = opponent.split_at(opponent.find('@').unwrap_or(opponent.len()));
    let numbered = (1..)
        .zip(NEAREST_LEVELS)
        .find(|(number, _)| id.trim_start_matches("./") == format!("champion-{number}"));
    let Some((_, level)) = numbered else { return };
    // A user's model has its id for a name. It was given `./` to tell it from the built-in bot.
    if name.starts_with("Champion (") {
        *name = format!("Champion level {level} {parts}").trim_end().into();
        *opponent = format!("champion@level={level}{parts}");
    } else {
        *opponent = opponent.trim_start_matches("./").into();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Opponents;

    #[test]
    fn a_numbered_champion_becomes_a_level_and_a_users_model_of_that_name_stays() {
        for (name, id, expected) in [
            ("Champion (casual)", "champion-3", "champion@level=5"),
            ("Champion (master) @50", "champion-7@50", "champion@level=11@50"),
            ("./champion-3", "./champion-3", "champion-3"),
            ("champion-3", "champion-3", "champion-3"),
            ("./mine", "./mine", "./mine"),
        ] {
            let mut id = String::from(id);
            migrate(&mut name.into(), &mut id);
            assert_eq!(id, expected);
            assert_eq!(Opponents::new(1).find(&id).is_ok(), name.starts_with("Champion"));
        }
    }
}
