//! The metrics as TensorBoard's events: protocol buffers, each framed as a TFRecord.

use prost::Message;

use crate::Metrics;

/// The fields of `tensorflow.Event` that scalars need.
#[derive(Message)]
struct TensorBoardEvent {
    #[prost(double, tag = "1")]
    wall_time: f64,
    #[prost(int64, tag = "2")]
    step: i64,
    #[prost(string, optional, tag = "3")]
    file_version: Option<String>,
    #[prost(message, optional, tag = "5")]
    summary: Option<Summary>,
    #[prost(message, optional, tag = "7")]
    session_log: Option<SessionLog>,
}

#[derive(Message)]
struct SessionLog {
    #[prost(int32, tag = "1")]
    status: i32,
}

/// The status that makes TensorBoard drop what it has read from the event's step on.
const START: i32 = 1;

#[derive(Message)]
struct Summary {
    #[prost(message, repeated, tag = "1")]
    values: Vec<Value>,
}

#[derive(Message)]
struct Value {
    #[prost(string, tag = "1")]
    tag: String,
    /// Optional, so that a zero is written too.
    #[prost(float, optional, tag = "2")]
    simple_value: Option<f32>,
}

fn record(event: &TensorBoardEvent) -> Vec<u8> {
    let masked =
        |bytes: &[u8]| crc32c::crc32c(bytes).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes();
    let data = event.encode_to_vec();
    let length = (data.len() as u64).to_le_bytes();
    [&length[..], &masked(&length), &data, &masked(&data)].concat()
}

/// What a file of events starts with.
pub(crate) fn header() -> Vec<u8> {
    let version = record(&TensorBoardEvent {
        file_version: Some("brain.Event:2".into()),
        ..TensorBoardEvent::default()
    });
    // Each file replaces those before it. TensorBoard passes over the first start of a run, and the first file may have none.
    let start = record(&TensorBoardEvent {
        session_log: Some(SessionLog { status: START }),
        ..TensorBoardEvent::default()
    });
    [version, start.clone(), start].concat()
}

/// A generation's scalars, with its number as their step.
pub(crate) fn event(metrics: &Metrics) -> Vec<u8> {
    let Metrics { self_play, learning, evaluation, .. } = metrics;
    let mut values = Vec::new();
    let mut add =
        |tag: &str, value: f64| values.push(Value { tag: tag.into(), simple_value: Some(value as f32) });
    add("learner/policy_loss", learning.policy_loss.into());
    add("learner/value_loss", learning.value_loss.into());
    add("learner/learning_rate", learning.learning_rate);
    if let Some(unseen) = metrics.unseen {
        add("learner/unseen_policy_loss", unseen.policy.into());
        add("learner/unseen_value_loss", unseen.value.into());
    }
    add("learner/drift", metrics.drift.into());
    add("selfplay/games_per_second", metrics.games_per_second);
    add("selfplay/game_length", self_play.game_length.into());
    add("selfplay/distinct_positions", self_play.distinct_positions.into());
    for (tag, count) in
        [("x_wins", self_play.x_wins), ("o_wins", self_play.o_wins), ("draws", self_play.draws)]
    {
        add(&format!("selfplay/{tag}"), self_play.share(count));
    }
    if let Some(evaluation) = evaluation {
        add("selection/against_best", evaluation.against_best.score);
        evaluation.suite.into_iter().for_each(|share| add("suite/value_kept", share));
        if let Some(held_out) = evaluation.held_out {
            add("learner/held_out_policy_loss", held_out.policy.into());
            add("learner/held_out_value_loss", held_out.value.into());
        }
        for score in &evaluation.scores {
            add(&format!("score/{}", score.opponent), score.score);
        }
        for rating in evaluation.rating.iter() {
            for (tag, elo) in
                [("elo", rating.elo), ("elo_low", rating.elo_low), ("elo_high", rating.elo_high)]
            {
                elo.into_iter().for_each(|elo| add(&format!("rating/{tag}"), elo));
            }
        }
    }
    let wall_time = metrics.time;
    let step = metrics.generation.into();
    record(&TensorBoardEvent {
        wall_time,
        step,
        summary: Some(Summary { values }),
        ..TensorBoardEvent::default()
    })
}
