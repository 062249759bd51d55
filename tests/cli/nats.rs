//! A real `nats-server` on loopback, and a client that looks into it.

use std::process::Command;

use async_nats::jetstream::{self, Context};
use futures_util::TryStreamExt;
use tokio::runtime::Runtime;

use crate::sandbox::{Running, Sandbox, wait_until};

pub(crate) struct Nats {
    /// As in `127.0.0.1:1234`.
    pub(crate) address: String,
    _process: Running,
}

impl Nats {
    /// A server with JetStream on a free port. Dropping it kills it.
    pub(crate) fn start(sandbox: &Sandbox) -> Nats {
        Nats::with_config(sandbox, "-1", "jetstream { store_dir: nats }")
    }

    pub(crate) fn with_config(sandbox: &Sandbox, port: &str, config: &str) -> Nats {
        sandbox.write("nats.conf", config);
        sandbox.write("nats.log", "");
        // Debian puts it in sbin, which is not on every user's path.
        let is_there = |program: &&str| Command::new(program).arg("--version").output().is_ok();
        let program = ["nats-server", "/usr/sbin/nats-server"].into_iter().find(is_there);
        let mut command = Command::new(program.expect("these tests need nats-server; see the README"));
        command.args(["-a", "127.0.0.1", "-p", port, "-c", "nats.conf", "-l", "nats.log"]);
        let process = Running::start(command.current_dir(sandbox.path("")));
        wait_until(|| sandbox.text("nats.log").contains("Server is ready"));
        let log = sandbox.text("nats.log");
        let address = log.lines().find_map(|line| line.split_once("client connections on ")).unwrap().1;
        Nats { address: address.into(), _process: process }
    }

    /// Kills the server, and starts another on its port once `is_missed`.
    pub(crate) fn restart(self, sandbox: &Sandbox, is_missed: impl FnMut() -> bool) -> Nats {
        let port = self.address.rsplit(':').next().unwrap().to_owned();
        let config = sandbox.text("nats.conf");
        drop(self);
        wait_until(is_missed);
        Nats::with_config(sandbox, &port, &config)
    }

    pub(crate) fn flag(&self) -> String {
        format!("--nats nats://{}", self.address)
    }

    pub(crate) fn with_client<T>(&self, work: impl AsyncFnOnce(Context) -> T) -> T {
        let connect = async { jetstream::new(async_nats::connect(&self.address).await.unwrap()) };
        Runtime::new().unwrap().block_on(async { work(connect.await).await })
    }

    /// The jobs that are not done.
    pub(crate) fn jobs(&self) -> u64 {
        self.with_client(async |client| {
            client.get_stream("UTTT_JOBS").await.map_or(0, |stream| stream.cached_info().state.messages)
        })
    }

    /// The names of the object stores.
    pub(crate) fn buckets(&self) -> Vec<String> {
        let streams: Vec<String> =
            self.with_client(async |client| client.stream_names().try_collect().await.unwrap());
        streams.iter().filter_map(|name| name.strip_prefix("OBJ_")).map(String::from).collect()
    }
}
