//! `uttt serve`.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow};
use url::{Origin, Url};
use uttt_bot::player::Spec;
use uttt_server::{Options, Server, WebError};

use crate::args::{ThreadsArg, parse_positive_time, usage};
use crate::{allocator, report, signals, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Runs, sweeps, checkpoints or model files, as PATH[@PARTS], to offer as opponents. Runs are also charted
    #[arg(value_name = "MODEL")]
    models: Vec<Spec>,
    /// The port; 0 takes a free one
    #[arg(long, value_name = "N", default_value_t = 8080)]
    port: u16,
    /// The address to listen on. 0.0.0.0 lets in other machines, with no password
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1", value_parser = parse_address)]
    host: IpAddr,
    /// A host name by which browsers may reach the server, besides localhost and IP addresses
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// A site whose pages may call the API, such as https://example.org
    #[arg(long, value_name = "ORIGIN", value_parser = parse_origin)]
    allow_origin: Vec<String>,
    /// The SQLite file that holds the games
    #[arg(long, value_name = "FILE", default_value = "uttt-games.sqlite")]
    db: PathBuf,
    /// How long a player who leaves an online game has to return
    #[arg(long, value_name = "TIME", default_value = "5m", value_parser = parse_positive_time)]
    abandon_after: Duration,
    #[command(flatten)]
    threads: ThreadsArg,
}

fn parse_address(text: &str) -> Result<IpAddr, &'static str> {
    if text.eq_ignore_ascii_case("localhost") {
        return Ok(Ipv4Addr::LOCALHOST.into());
    }
    text.parse().map_err(|_| "write an IP address of this machine, such as 127.0.0.1 or 0.0.0.0")
}

/// An origin as a browser writes it: in lower case, and with no port if that is the usual one.
fn parse_origin(text: &str) -> Result<String, &'static str> {
    let is_bare = |url: &Url| url.path() == "/" && url.query().is_none() && !text.contains('*');
    let origin = Url::parse(text).ok().filter(is_bare).map(|url| url.origin()).filter(Origin::is_tuple);
    origin.map(|origin| origin.ascii_serialization()).ok_or("write one site's scheme and host, with no path, such as https://example.org or http://localhost:3000")
}

/// A wrong kind of argument is wrong usage; a file that is missing or bad is not.
fn explain(error: WebError) -> anyhow::Error {
    match error {
        WebError::Unsuitable(_) => usage(error),
        WebError::Run(error) => report::explain(error),
        error => anyhow!("{error}"),
    }
}

pub(crate) fn run(args: Args) -> Result<()> {
    let stop = signals::stop()?;
    let options = Options {
        address: SocketAddr::new(args.host, args.port),
        hosts: args.allow_host,
        origins: args.allow_origin,
        models: args.models,
        store: args.db.clone(),
        abandon_after: args.abandon_after,
        threads: args.threads.count(),
        release_memory: allocator::release_memory,
    };
    let server = Server::open(options).map_err(explain)?;
    let mut address = server.address();
    if !address.ip().is_loopback() {
        terminal::warn(format!(
            "anyone who can reach port {} of this machine can play and see the runs",
            address.port()
        ));
    }
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    terminal::print(format!("http://{address}/"))?;
    terminal::log(format!(
        "Open that address in a browser. Games are kept in {}. Ctrl-C stops the server.",
        args.db.display()
    ));
    server.run(&stop);
    Ok(())
}
