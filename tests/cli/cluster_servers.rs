//! NATS servers as people run them: with limits, without memory storage, and in clusters of three.

use std::net::TcpListener;

use async_nats::jetstream::stream::Info;
use futures_util::TryStreamExt;

use crate::nats::Nats;
use crate::runs::{TINY, metrics, models, unbroken};
use crate::sandbox::{Sandbox, Signal, wait_until};

#[test]
#[ignore = "needs nats-server"]
fn a_run_works_with_few_consumers_with_small_messages_and_with_files_alone() {
    let sandbox = Sandbox::new();
    let expected = unbroken(&sandbox, "");
    let limited = |limits: &str| {
        format!(
            "accounts {{ A {{ users: [{{ user: a, password: a }}], jetstream {{ {limits} }} }} }}\nno_auth_user: a"
        )
    };
    for (run, config) in [
        ("consumers", limited("max_consumers: 2")),
        ("payload", "max_payload: 8KB".into()),
        ("files", limited("max_mem: 0, max_file: 1GB")),
    ] {
        let nats =
            Nats::with_config(&sandbox, "-1", &format!("jetstream {{ store_dir: {run}-store }}\n{config}"));
        let _worker = sandbox.start_logged(&format!("worker {}", nats.flag()), "worker.log");
        sandbox.await_text("worker.log", "Waiting for jobs");
        let ended =
            sandbox.run(&format!("{TINY} --run {run} {} --job-games 8 --max-time 60s", nats.flag())).ok();
        assert!(!ended.log.contains("warning") && models(&sandbox, run) == expected, "{ended:#?}");
    }
    let nats = Nats::with_config(&sandbox, "-1", "jetstream { store_dir: nats }\nmax_payload: 2KB");
    sandbox.run(&format!("worker {}", nats.flag())).fails(1, "max_payload");
}

/// A node of a cluster of three, in a folder of its own.
struct Node {
    folder: Sandbox,
    port: String,
    config: String,
    server: Option<Nats>,
}

impl Node {
    fn start(&mut self) {
        self.server = Some(Nats::with_config(&self.folder, &self.port, &self.config));
    }
}

fn cluster() -> [Node; 3] {
    let ports = [(); 6]
        .map(|()| TcpListener::bind("127.0.0.1:0").unwrap())
        .map(|free| free.local_addr().unwrap().port());
    let routes: String = ports[3..].iter().map(|port| format!("\"nats://127.0.0.1:{port}\", ")).collect();
    [0, 1, 2].map(|number| {
        let config = format!(
            "server_name: n{number}\njetstream {{ store_dir: nats }}\n\
             cluster {{ name: three, listen: \"127.0.0.1:{}\", routes: [{routes}] }}",
            ports[3 + number]
        );
        let mut node = Node { folder: Sandbox::new(), port: ports[number].to_string(), config, server: None };
        node.start();
        node
    })
}

/// Whether every stream has three replicas that are up to date.
fn is_whole(nats: &Nats) -> bool {
    let streams =
        nats.with_client(async |client| client.streams().try_collect::<Vec<_>>().await).unwrap_or_default();
    let is_current = |stream: &Info| {
        stream
            .cluster
            .as_ref()
            .is_some_and(|cluster| cluster.replicas.iter().filter(|peer| peer.current).count() == 2)
    };
    streams.len() == 2 && streams.iter().all(is_current)
}

#[cfg(unix)]
#[test]
#[ignore = "needs nats-server"]
fn a_run_goes_on_while_each_node_of_a_cluster_is_killed_in_turn() {
    const LONGER: &str = "--set generations=80 --set evaluation.every=80";
    let sandbox = Sandbox::new();
    let mut nodes = cluster();
    let flag = nodes[0].server.as_ref().unwrap().flag();
    let _workers =
        ["a.log", "b.log"].map(|log| sandbox.start_logged(&format!("worker {flag} --threads 1"), log));
    let mut trainer =
        sandbox.start_logged(&format!("{TINY} {LONGER} --run spread {flag} --job-games 8"), "spread.log");
    let advance = || {
        let done = metrics(&sandbox, "spread").len();
        wait_until(|| metrics(&sandbox, "spread").len() >= (done + 2).min(80));
    };
    advance();
    for node in &mut nodes {
        node.server = None;
        advance();
        // Held still, the run cannot end before the other nodes have had their turn.
        trainer.send_signal(Signal::Stop);
        node.start();
        wait_until(|| is_whole(node.server.as_ref().unwrap()));
        trainer.send_signal(Signal::Cont);
    }
    trainer.wait().ok();
    assert!(models(&sandbox, "spread") == unbroken(&sandbox, LONGER));
}
