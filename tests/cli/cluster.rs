//! `uttt train --nats` and `uttt worker`: the same model as a local run, whatever befalls them.

use std::time::Duration;

use async_nats::jetstream::consumer::{Info, pull};
use futures_util::StreamExt;

use crate::nats::Nats;
use crate::runs::{TINY, metrics, models, unbroken};
use crate::sandbox::{Running, Sandbox, Signal, wait_until};

fn worker(sandbox: &Sandbox, nats: &Nats, log: &str) -> Running {
    sandbox.start_logged(&format!("worker {} --threads 2", nats.flag()), log)
}

/// A trainer of four jobs a generation, which logs to the name of its run with `.log` added.
fn trainer(sandbox: &Sandbox, nats: &Nats, run: &str, flags: &str) -> Running {
    let command = format!("{TINY} --run {run} {} --job-games 8 {flags}", nats.flag());
    sandbox.start_logged(&command, &format!("{run}.log"))
}

fn workers_consumer(nats: &Nats) -> Info {
    nats.with_client(async |client| {
        client.get_stream("UTTT_JOBS").await.unwrap().consumers().next().await.unwrap().unwrap()
    })
}

#[cfg(unix)]
#[test]
#[ignore = "needs nats-server"]
fn two_workers_give_the_local_model_and_leave_the_server_empty() {
    let sandbox = Sandbox::new();
    let expected = unbroken(&sandbox, "");
    let nats = Nats::start(&sandbox);
    let workers = ["a.log", "b.log"].map(|log| worker(&sandbox, &nats, log));
    sandbox.await_text("a.log", "Waiting for jobs");
    sandbox.await_text("b.log", "Waiting for jobs");
    trainer(&sandbox, &nats, "spread", "").wait().ok();
    assert!(models(&sandbox, "spread") == expected);
    assert_eq!((nats.jobs(), nats.buckets()), (0, vec![]));
    for (worker, log) in workers.into_iter().zip(["a.log", "b.log"]) {
        worker.signal(Signal::Term).ok();
        assert!(sandbox.text(log).contains("playing generation"));
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_worker_labels_data_and_plays_openings_with_none_of_the_trainers_files() {
    let sandbox = Sandbox::with_inputs();
    sandbox.run("gauntlet greedy --against randy --games 100 --out match").ok();
    let flags = "--data match --teacher standard.uttt@4 --set selfplay.openings=match/games.txt";
    let expected = unbroken(&sandbox, flags);
    let nats = Nats::start(&sandbox);
    let elsewhere = Sandbox::new();
    let _worker = worker(&elsewhere, &nats, "a.log");
    trainer(&sandbox, &nats, "spread", flags).wait().ok();
    assert!(models(&sandbox, "spread") == expected);
}

#[test]
#[ignore = "needs nats-server"]
fn killing_a_worker_the_trainer_and_the_server_changes_nothing() {
    const LONGER: &str = "--set generations=24";
    let sandbox = Sandbox::new();
    let expected = unbroken(&sandbox, LONGER);
    let nats = Nats::start(&sandbox);
    let advance = || {
        let done = metrics(&sandbox, "spread").len();
        wait_until(|| metrics(&sandbox, "spread").len() >= done + 2);
    };
    let first = worker(&sandbox, &nats, "a.log");
    let _second = worker(&sandbox, &nats, "b.log");
    let running = trainer(&sandbox, &nats, "spread", LONGER);
    advance();
    first.signal(Signal::Kill);
    let _first = worker(&sandbox, &nats, "a.log");
    advance();
    let nats = nats.restart(&sandbox, || sandbox.text("spread.log").contains("waiting for the NATS server"));
    advance();
    assert_eq!(running.signal(Signal::Kill).code, None);
    trainer(&sandbox, &nats, "spread", LONGER).wait().ok();
    assert!(models(&sandbox, "spread") == expected);
    assert_eq!(nats.buckets(), [""; 0]);
}

#[cfg(unix)]
#[test]
#[ignore = "needs nats-server"]
fn runs_that_share_a_server_wait_for_workers_and_do_not_mix() {
    let sandbox = Sandbox::new();
    let expected = unbroken(&sandbox, "");
    let nats = Nats::start(&sandbox);
    sandbox.run(&format!("{TINY} --run local --seed 2")).ok();
    let mut trainers = Vec::new();
    for (run, flags) in [("one", ""), ("leaver", ""), ("twin", ""), ("other", "--seed 2")] {
        trainers.push(trainer(&sandbox, &nats, run, flags));
        wait_until(|| nats.jobs() == 4 * trainers.len() as u64);
    }
    sandbox.await_text("leaver.log", "waiting for a worker to play generation 1");
    assert_eq!(trainers.remove(1).signal(Signal::Int).code, Some(1));
    assert_eq!((nats.jobs(), nats.buckets().len()), (12, 3));

    let _worker = worker(&sandbox, &nats, "a.log");
    trainers.into_iter().for_each(|trainer| drop(trainer.wait().ok()));
    assert!(models(&sandbox, "one") == expected && models(&sandbox, "twin") == expected);
    assert!(models(&sandbox, "other") == models(&sandbox, "local"));
}

#[test]
#[ignore = "needs nats-server"]
fn bad_shards_are_played_again_and_repeated_ones_count_once() {
    let sandbox = Sandbox::new();
    let expected = unbroken(&sandbox, "");
    let nats = Nats::start(&sandbox);
    let running = trainer(&sandbox, &nats, "spread", "");
    wait_until(|| nats.jobs() == 4);
    let bucket = nats.buckets().remove(0);
    let consumer = workers_consumer(&nats).name;
    // As a faulty worker: take two jobs, deliver the wrong things, and post junk and copies of a third job.
    nats.with_client(async |client| {
        let stream = client.get_stream("UTTT_JOBS").await.unwrap();
        let store = client.get_object_store(bucket).await.unwrap();
        let mut jobs = stream
            .get_consumer::<pull::Config>(&consumer)
            .await
            .unwrap()
            .fetch()
            .max_messages(2)
            .messages()
            .await
            .unwrap();
        for (name, bytes) in [
            ("games-1-0", b"UTTTGAME".to_vec()),
            ("games-1-8", sandbox.bytes("whole/games/gen-000008.games")),
        ] {
            store.put(name, &mut &bytes[..]).await.unwrap();
            jobs.next().await.unwrap().unwrap().double_ack().await.unwrap();
        }
        let job = stream.get_raw_message(3).await.unwrap();
        for payload in ["rm -rf .".into(), job.payload.clone(), job.payload] {
            client.publish(job.subject.clone(), payload).await.unwrap().await.unwrap();
        }
    });
    sandbox.await_text("spread.log", "games-1-0 will be played again");
    sandbox.await_text("spread.log", "another job");
    let _worker = worker(&sandbox, &nats, "a.log");
    running.wait().ok();
    assert!(models(&sandbox, "spread") == expected);
    assert!(metrics(&sandbox, "spread").iter().all(|row| row["games"] == 30));
    sandbox.await_text("a.log", "a job was dropped");
}

#[cfg(unix)]
#[test]
#[ignore = "needs nats-server"]
fn a_long_job_stays_with_its_worker_and_moves_on_when_that_is_killed() {
    let sandbox = Sandbox::new();
    let nats = Nats::start(&sandbox);
    let _trainer = trainer(
        &sandbox,
        &nats,
        "slow",
        "--set selfplay.games=1 --set selfplay.simulations=100000 --init champion",
    );
    wait_until(|| nats.jobs() == 1);
    let mut config = workers_consumer(&nats).config;
    config.ack_wait = Duration::from_secs(3);
    nats.with_client(async |client| {
        drop(client.create_consumer_on_stream(config, "UTTT_JOBS").await.unwrap())
    });

    let deliveries = || workers_consumer(&nats).delivered.consumer_sequence;
    let first = worker(&sandbox, &nats, "a.log");
    wait_until(|| deliveries() == 1);
    let delivered = std::time::Instant::now();
    // Without the worker's signs of life, the server would deliver the job again within this time.
    wait_until(|| deliveries() > 1 || delivered.elapsed() > Duration::from_secs(5));
    assert_eq!((deliveries(), workers_consumer(&nats).delivered.stream_sequence), (1, 1));
    first.signal(Signal::Kill);
    let second = worker(&sandbox, &nats, "b.log");
    wait_until(|| deliveries() == 2);
    second.signal(Signal::Term).ok();
    assert_eq!(nats.jobs(), 1);
}

#[cfg(unix)]
#[test]
#[ignore = "needs nats-server"]
fn a_trainer_misses_its_last_worker_and_a_worker_drops_the_job_of_a_trainer_that_left() {
    let sandbox = Sandbox::new();
    let nats = Nats::start(&sandbox);
    let deliveries = || workers_consumer(&nats).delivered.consumer_sequence;
    let first = worker(&sandbox, &nats, "a.log");
    sandbox.await_text("a.log", "Waiting for jobs");
    let endless = "--set selfplay.games=1000 --job-games 1000 --set selfplay.simulations=20000";
    let leaver = sandbox.start_logged(&format!("{TINY} --run slow {} {endless}", nats.flag()), "slow.log");
    wait_until(|| deliveries() == 1);
    first.signal(Signal::Term).ok();
    sandbox.await_text("slow.log", "waiting for a worker");

    let _second = sandbox.start(&format!("worker {} --threads 1", nats.flag()));
    wait_until(|| deliveries() >= 2);
    leaver.signal(Signal::Term);
    let _next = trainer(&sandbox, &nats, "next", "");
    sandbox.await_text("next.log", "generation 1/");
}

#[test]
#[ignore = "needs nats-server"]
fn a_worker_of_another_version_says_so_and_leaves_the_jobs() {
    let sandbox = Sandbox::new();
    let nats = Nats::start(&sandbox);
    let idle = format!("worker {} --max-idle 1s", nats.flag());
    sandbox.run(&idle).ok().logs("Stopped after 0 games");
    nats.with_client(async |client| {
        client.publish("uttt.jobs.9_0_0-p9.1", "".into()).await.unwrap().await.unwrap()
    });
    sandbox.run(&idle).ok().logs("jobs wait for version 9_0_0-p9").logs("incompatible");
    assert_eq!(nats.jobs(), 1);
}

#[test]
#[ignore = "needs nats-server"]
fn workers_can_start_together_on_a_new_server() {
    let sandbox = Sandbox::new();
    let nats = Nats::start(&sandbox);
    let command = format!("worker {} --threads 1 --max-idle 1ms", nats.flag());
    for worker in [(); 12].map(|()| sandbox.start(&command)) {
        worker.wait().ok();
    }
}
