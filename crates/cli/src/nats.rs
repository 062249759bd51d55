//! The arguments that reach a NATS server.

use std::path::PathBuf;

/// The URL is plain text here, because clap's errors would repeat its password.
#[derive(clap::Args)]
#[command(next_help_heading = "NATS")]
pub(crate) struct NatsArgs {
    /// The NATS server between the trainer and its workers: nats://HOST:PORT or tls://HOST:PORT.
    /// A login may be in the URL, or in NATS_USER and NATS_PASSWORD, or in NATS_TOKEN
    #[arg(long, value_name = "URL")]
    pub(crate) nats: Option<String>,
    /// A .creds file, or a file with an NKey's seed
    #[arg(long, value_name = "FILE", requires = "nats")]
    nats_creds: Option<PathBuf>,
    /// The certificates to trust in place of the system's, as PEM
    #[arg(long, value_name = "FILE", requires = "nats")]
    nats_ca: Option<PathBuf>,
    /// A client certificate, as PEM
    #[arg(long, value_name = "FILE", requires_all = ["nats", "nats_key"])]
    nats_cert: Option<PathBuf>,
    /// Its private key, as PEM
    #[arg(long, value_name = "FILE", requires = "nats_cert")]
    nats_key: Option<PathBuf>,
}

#[cfg(feature = "nats")]
impl NatsArgs {
    /// `None` without `--nats`.
    pub(crate) fn access(&self) -> anyhow::Result<Option<uttt_cluster::Access>> {
        let Some(url) = &self.nats else { return Ok(None) };
        Ok(Some(uttt_cluster::Access {
            address: uttt_cluster::Address::parse(url).map_err(crate::args::usage)?,
            credentials: self.nats_creds.clone(),
            authority: self.nats_ca.clone(),
            certificate: self.nats_cert.clone().zip(self.nats_key.clone()),
        }))
    }
}
