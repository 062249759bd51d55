//! Starting the server, and taking connections.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::DefaultBodyLimit;
use axum::{Router, middleware};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::runtime::{self, Runtime};
use tokio::sync::Semaphore;
use tokio::time::sleep;
use uttt_app::limits::MAX_BODY;
use uttt_bot::player::Spec;
use uttt_search::Stop;

use crate::dashboard::Dashboard;
use crate::games::{Lobby, Store};
use crate::guard::Guests;
use crate::searches::Searches;
use crate::{WebError, api, guard, models, pages};

/// Below the 1,024 open files that many systems allow a process.
const MAX_CONNECTIONS: usize = 900;
/// How long a connection may stay open with no whole request.
const MAX_IDLE: Duration = Duration::from_secs(15);
/// The largest request line and headers, in bytes.
const MAX_HEAD: usize = 32 << 10;
/// How often free memory is handed back.
const RELEASE_EVERY: Duration = Duration::from_secs(3);
/// The threads that wait for the disk.
const DISK_THREADS: usize = 4;

/// What to serve, and where.
#[derive(Clone, Debug)]
pub struct Options {
    /// The address to listen on. Port 0 takes a free one.
    pub address: SocketAddr,
    /// The host names that the server answers to, besides `localhost` and IP addresses.
    pub hosts: Vec<String>,
    /// The origins whose pages may call the API, as browsers write them.
    pub origins: Vec<String>,
    /// Runs, checkpoints and model files to offer as opponents. The runs are charted too.
    pub models: Vec<Spec>,
    /// The SQLite file of games.
    pub store: PathBuf,
    /// How long a player who leaves an online game has to return.
    pub abandon_after: Duration,
    /// The threads that search.
    pub threads: usize,
    /// Hands the calling thread's free memory back to the system, so that a busy minute leaves no trace.
    pub release_memory: fn(),
}

/// A server that has its files and its port.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    router: Router,
    runtime: Runtime,
}

impl Server {
    /// Loads the models, takes the port and opens the file of games.
    pub fn open(options: Options) -> Result<Server, WebError> {
        let opponents = Arc::new(models::opponents(&options.models, options.threads)?);
        let runs = options.models.iter().filter_map(Spec::path).filter(|path| path.is_dir());
        let dashboard = Dashboard::new(&runs.map(PathBuf::from).collect::<Vec<_>>())?;
        let runtime =
            runtime::Builder::new_current_thread().enable_all().max_blocking_threads(DISK_THREADS).build();
        let runtime = runtime.map_err(|fault| WebError::Threads(fault.to_string()))?;
        let listening = runtime.block_on(async { listen(options.address) });
        let (address, listener) = listening.map_err(|fault| WebError::Listen(options.address, fault))?;
        let store = Store::open(&options.store).map_err(|reason| WebError::Store(options.store, reason))?;
        let searches = Arc::new(Searches::new(options.threads)?);
        runtime.spawn(release(options.release_memory, Arc::clone(&searches)));
        let lobby = Lobby::new(store, Arc::clone(&opponents), Arc::clone(&searches), options.abandon_after);
        let guests = Guests { hosts: options.hosts, origins: options.origins };
        let router = api::router(lobby, opponents, searches)
            .merge(pages::router(dashboard, address))
            .method_not_allowed_fallback(api::wrong_method)
            .layer(DefaultBodyLimit::max(MAX_BODY))
            .layer(guests.cors())
            .layer(middleware::from_fn_with_state(Arc::new(guests), guard::guard));
        Ok(Server { listener, address, router, runtime })
    }

    /// The address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop` is raised. Every move is stored by then, so nothing needs to be waited for.
    pub fn run(self, stop: &Stop) {
        self.runtime.spawn(accept(self.listener, self.router));
        self.runtime.block_on(async {
            while !stop.is_raised() {
                sleep(Duration::from_millis(100)).await;
            }
        });
    }
}

async fn release(release_memory: fn(), searches: Arc<Searches>) {
    loop {
        sleep(RELEASE_EVERY).await;
        searches.on_each_thread(release_memory);
        release_memory();
    }
}

fn listen(address: SocketAddr) -> io::Result<(SocketAddr, TcpListener)> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // This frees the port at once after a restart. On Windows it would take the port from a running server.
    socket.set_reuseaddr(!cfg!(windows))?;
    socket.bind(address)?;
    // With the usual queue of 128, a burst of connections loses a second to each retry.
    Ok((socket.local_addr()?, socket.listen(MAX_CONNECTIONS as u32)?))
}

async fn accept(listener: TcpListener, router: Router) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(MAX_IDLE).max_buf_size(MAX_HEAD);
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // The system may be out of open files for now.
            sleep(Duration::from_millis(50)).await;
            continue;
        };
        let Ok(place) = Arc::clone(&places).try_acquire_owned() else {
            turn_away(stream);
            continue;
        };
        let _ = stream.set_nodelay(true);
        let connection =
            http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router.clone()));
        tokio::spawn(async move {
            // A connection that fails concerns only its own client.
            let _ = connection.await;
            drop(place);
        });
    }
}

/// Answers without reading the request, and without waiting.
fn turn_away(stream: TcpStream) {
    let body = format!(r#"{{"error":"the server has {MAX_CONNECTIONS} connections; try again soon"}}"#);
    let head = "HTTP/1.1 503 Service Unavailable\r\nconnection: close\r\ncontent-type: application/json";
    let answer = format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len());
    let _ = stream.into_std().and_then(|mut stream| stream.write_all(answer.as_bytes()));
}
