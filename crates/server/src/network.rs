//! The address at which other machines reach this server.

use std::net::{IpAddr, SocketAddr};

/// The likeliest origin for a friend's browser, if `address` is every address of this machine.
pub(crate) fn origin(address: SocketAddr) -> Option<String> {
    if !address.ip().is_unspecified() {
        return None;
    }
    let interfaces = if_addrs::get_if_addrs().ok()?;
    let own = interfaces.iter().filter_map(|interface| match interface.ip() {
        IpAddr::V4(ip) if !ip.is_loopback() && !ip.is_link_local() => Some(ip),
        _ => None,
    });
    // Home networks use 192.168. Containers use 172, and tunnels often 10 or 100.
    let best = own.min_by_key(|ip| match ip.octets() {
        [192, 168, ..] => 0,
        [10, ..] => 1,
        [100 | 172, ..] => 3,
        _ => 2,
    });
    best.map(|ip| format!("http://{ip}:{}", address.port()))
}
