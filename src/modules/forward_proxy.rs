//! `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY`, as `go` reads them. It ignores `ALL_PROXY`.

use std::net::IpAddr;

use ureq::http::Uri;

use crate::env::variable;
use crate::proxy::Failure;

/// The forward proxy that a request for `uri` must go through.
pub(crate) fn choose(uri: &Uri) -> Result<Option<ureq::Proxy>, Failure> {
    let setting = |name: &str| variable(name).or_else(|| variable(&name.to_lowercase()));
    let (name, usual_port) = if uri.scheme_str() == Some("https") { ("HTTPS_PROXY", 443) } else { ("HTTP_PROXY", 80) };
    let Some(address) = setting(name) else { return Ok(None) };
    let (host, port) = (uri.host().unwrap_or_default(), uri.port_u16().unwrap_or(usual_port));
    if is_exempt(&setting("NO_PROXY").unwrap_or_default(), host, port) {
        return Ok(None);
    }
    if address.starts_with("socks") && address.contains("://") {
        return Err(Failure::NeedsGo(format!("{name} names a SOCKS proxy, which only go can use")));
    }
    // The address may hold a password, so the message leaves it out.
    ureq::Proxy::new(&address).map(Some).map_err(|_| format!("invalid proxy address in {name}").into())
}

fn address(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok()
}

fn is_exempt(no_proxy: &str, host: &str, port: u16) -> bool {
    let (no_proxy, host) = (no_proxy.to_lowercase(), host.to_lowercase());
    let is_local = host == "localhost" || address(&host).is_some_and(|address| address.is_loopback());
    is_local || no_proxy.split(',').any(|rule| covers(rule.trim(), &host, port))
}

/// A rule is `*`, a network, or an address or domain with an optional port.
fn covers(rule: &str, host: &str, port: u16) -> bool {
    if let Some((network, length)) = rule.split_once('/') {
        return is_in_network(host, network, length).unwrap_or(false);
    }
    let (name, wanted_port) = match rule.rsplit_once(':') {
        Some((name, digits)) if address(rule).is_none() => (name, Some(digits)),
        _ => (rule, None),
    };
    let is_named = match (address(host), name.trim_start_matches('*').strip_prefix('.')) {
        (Some(own), _) => address(name) == Some(own),
        (None, Some(parent)) => host.ends_with(&format!(".{parent}")),
        (None, None) => !name.is_empty() && (host == name || host.ends_with(&format!(".{name}"))),
    };
    rule == "*" || is_named && wanted_port.is_none_or(|wanted| wanted == port.to_string())
}

fn is_in_network(host: &str, network: &str, length: &str) -> Option<bool> {
    let same_bits = match (address(host)?, address(network)?) {
        (IpAddr::V4(host), IpAddr::V4(network)) => (host.to_bits() ^ network.to_bits()).leading_zeros(),
        (IpAddr::V6(host), IpAddr::V6(network)) => (host.to_bits() ^ network.to_bits()).leading_zeros(),
        _ => return None,
    };
    Some(same_bits >= length.parse().ok()?)
}

#[cfg(test)]
mod tests {
    #[test]
    fn exemptions() {
        for (no_proxy, host, expected) in [
            ("", "localhost", true),
            ("", "[::1]", true),
            ("", "mods.corp.test", false),
            ("*", "mods.corp.test", true),
            ("other.test, Corp.test", "mods.corp.test", true),
            ("corp.test", "corp.test", true),
            ("corp.test", "notcorp.test", false),
            (".corp.test", "corp.test", false),
            ("*.corp.test", "mods.corp.test", true),
            ("corp.test:8443", "mods.corp.test", true),
            ("corp.test:443", "mods.corp.test", false),
            ("192.0.2.0/24", "192.0.2.7", true),
            ("192.0.2.0/30", "192.0.2.7", false),
            ("2001:db8::1", "[2001:db8::1]", true),
            ("[2001:db8::1]:443", "[2001:db8::1]", false),
            ("2.7", "192.0.2.7", false),
        ] {
            assert_eq!(super::is_exempt(no_proxy, host, 8443), expected, "{no_proxy} {host}");
        }
    }
}
