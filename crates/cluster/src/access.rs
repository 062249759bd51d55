//! Where the server is, and how to be let in. Nothing here can print a secret.

use std::fmt;
use std::path::{Path, PathBuf};

use async_nats::{ConnectOptions, ServerAddr};
use percent_encoding::percent_decode_str;
use uttt_files::text;

use crate::ClusterError;

/// The largest file of credentials.
const MAX_CREDENTIALS_BYTES: u64 = 64 << 10;

/// A server's URL. It is shown without its user, password or token.
#[derive(Clone)]
pub struct Address {
    pub(crate) server: ServerAddr,
    user: Option<String>,
    password: Option<String>,
}

impl Address {
    /// Reads `[nats://|tls://][USER:PASSWORD@|TOKEN@]HOST[:PORT]`. The error does not repeat the text.
    pub fn parse(text: &str) -> Result<Address, ClusterError> {
        Address::split(text.trim()).ok_or_else(|| {
            ClusterError(
                "the NATS URL must be nats://HOST:PORT or tls://HOST:PORT, perhaps with USER:PASSWORD@ or TOKEN@ \
                 before the host; in those, write / ? # as %2F %3F %23"
                    .into(),
            )
        })
    }

    fn split(text: &str) -> Option<Address> {
        let given: ServerAddr = text.parse().ok()?;
        let decode = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let user = given.username().map(decode);
        let password = given.password().map(decode);
        let is_usable = !given.is_websocket() && !given.host().is_empty();
        let mut url = given.into_inner();
        // A password with one of / ? # in it would be read, and shown, as a port and a path.
        let is_bare = matches!(url.path(), "" | "/") && url.query().is_none() && url.fragment().is_none();
        url.set_password(None).and_then(|()| url.set_username("")).ok().filter(|()| is_usable && is_bare)?;
        Some(Address { server: ServerAddr::from_url(url).ok()?, user, password })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.server.as_url_str())
    }
}

/// All that a connection needs.
#[derive(Clone)]
pub struct Access {
    /// The server.
    pub address: Address,
    /// A `.creds` file, or a file with an NKey's seed.
    pub credentials: Option<PathBuf>,
    /// The certificates to trust in place of the system's, as PEM.
    pub authority: Option<PathBuf>,
    /// A client certificate and its key, as PEM.
    pub certificate: Option<(PathBuf, PathBuf)>,
}

impl Access {
    /// A login in the URL wins over one in `NATS_USER` and `NATS_PASSWORD`, or in `NATS_TOKEN`.
    pub(crate) fn options(&self) -> Result<ConnectOptions, ClusterError> {
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        let (user, password) = match self.address.clone() {
            Address { user: user @ Some(_), password, .. } => (user, password),
            _ => match variable("NATS_USER").zip(variable("NATS_PASSWORD")) {
                Some((user, password)) => (Some(user), Some(password)),
                None => (variable("NATS_TOKEN"), None),
            },
        };
        let mut options = match (user, password) {
            (Some(user), Some(password)) => ConnectOptions::with_user_and_password(user, password),
            (Some(token), None) => ConnectOptions::with_token(token),
            (None, _) => ConnectOptions::new(),
        };
        if let Some(path) = &self.credentials {
            options = with_credentials(options, path)?;
        }
        if let Some(path) = &self.authority {
            options = options.add_root_certificates(readable(path)?).require_tls(true);
        }
        if let Some((certificate, key)) = &self.certificate {
            options =
                options.add_client_certificate(readable(certificate)?, readable(key)?).require_tls(true);
        }
        Ok(options)
    }
}

fn unreadable(path: &Path, fault: impl fmt::Display) -> ClusterError {
    ClusterError(format!("cannot read {}: {fault}", path.display()))
}

/// The client reads these files at each connection, and its errors do not name them.
fn readable(path: &Path) -> Result<PathBuf, ClusterError> {
    std::fs::File::open(path).map(|_| path.to_owned()).map_err(|fault| unreadable(path, fault))
}

fn with_credentials(options: ConnectOptions, path: &Path) -> Result<ConnectOptions, ClusterError> {
    let text = text::read(path, MAX_CREDENTIALS_BYTES).map_err(|fault| unreadable(path, fault))?;
    let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    match lines[..] {
        [seed] if seed.starts_with("SU") => Ok(options.nkey(seed.into())),
        _ => options
            .credentials(&(lines.join("\n") + "\n"))
            .map_err(|_| unreadable(path, "it is neither a NATS .creds file nor a user's NKey seed")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_shown_without_its_secrets() {
        let address = Address::parse(" tls://me:s%2Fcret@example.org:1 ").unwrap();
        assert_eq!(address.to_string(), "tls://example.org:1");
        assert_eq!((address.user.as_deref(), address.password.as_deref()), (Some("me"), Some("s/cret")));
        assert_eq!(Address::parse("token@[::1]:4222").unwrap().to_string(), "nats://[::1]:4222");
        for bad in ["", "http://me:secret@host", "nats://me:12/secret@host", "me:1#secret@host", "me:secret"]
        {
            assert!(!Address::parse(bad).err().unwrap().to_string().contains("secret"), "{bad}");
        }
    }
}
