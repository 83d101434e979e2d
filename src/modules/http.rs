//! GET requests under the rules of `go` for credentials and redirects.

use std::io::Read;
use std::sync::LazyLock;
use std::time::Duration;

use base64::Engine;
use percent_encoding::percent_decode_str;
use ureq::http::{Response, Uri};

use crate::proxy::{Failure, read_at_most};
use crate::{GoEnv, forward_proxy, netrc};

const MOST_REQUESTS: usize = 10;
const MOST_BYTES_OF_EXPLANATION: u64 = 650;

static AGENT: LazyLock<ureq::Agent> = LazyLock::new(|| {
    let tls = ureq::tls::TlsConfig::builder().root_certs(ureq::tls::RootCerts::PlatformVerifier).build();
    let patience = Some(Duration::from_secs(120));
    // Each hop of a redirect has its own forward proxy and credentials, so `get` follows them itself.
    let config = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None);
    config.tls_config(tls).timeout_connect(patience).timeout_recv_response(patience).build().into()
});

pub(crate) fn get(env: &GoEnv, url: &str, limit: u64) -> Result<Vec<u8>, Failure> {
    let (user, url) = split_user(url);
    let parse = |url: &str| url.parse::<Uri>().map_err(|cause| cause.to_string());
    let first = parse(&url)?;
    let is_secure = |uri: &Uri| uri.scheme_str() == Some("https");
    let credentials = match (user, is_secure(&first)) {
        (Some(_), false) => return Err("refusing to pass credentials to insecure URL".to_string().into()),
        (Some(user), true) if user.contains(':') => Some(percent_decode_str(user).collect()),
        (Some(user), true) => Some(percent_decode_str(user).chain([b':']).collect()),
        (None, true) => stored_credentials(env, &url)?,
        (None, false) => None,
    };
    let authorization =
        credentials.map(|pair| format!("Basic {}", base64::engine::general_purpose::STANDARD.encode(pair)));
    let mut uri = first.clone();
    for _ in 0..MOST_REQUESTS {
        let mut request = AGENT.get(&uri).config().proxy(forward_proxy::choose(&uri)?).build();
        if let Some(authorization) = &authorization
            && uri.host() == first.host()
        {
            request = request.header("Authorization", authorization);
        }
        let response = request.call().map_err(|cause| cause.to_string())?;
        let location = response.headers().get("Location").and_then(|value| value.to_str().ok());
        let next = match (response.status().as_u16(), location) {
            (200, _) => return read_at_most(response.into_body().into_reader(), limit),
            (301..=303 | 307 | 308, Some(location)) => parse(&resolve(&uri, location))?,
            (404 | 410, _) => return Err(Failure::Absent(explain(response))),
            _ => return Err(Failure::Broken(explain(response))),
        };
        if is_secure(&first) && !is_secure(&next) {
            return Err(format!("redirected from a secure URL to insecure URL {}", redact(&next.to_string())).into());
        }
        uri = next;
    }
    Err(format!("stopped after {MOST_REQUESTS} redirects").into())
}

/// `user:password` for an https URL, from the source that GOAUTH names.
fn stored_credentials(env: &GoEnv, url: &str) -> Result<Option<Vec<u8>>, Failure> {
    match env.get("GOAUTH").trim() {
        "off" => Ok(None),
        "" | "netrc" => Ok(netrc::credentials(url.trim_start_matches("https://")).map(String::into_bytes)),
        _ => Err(Failure::NeedsGo("only go runs the commands in GOAUTH".to_string())),
    }
}

/// The `user:password` of a URL, and the URL without it.
fn split_user(url: &str) -> (Option<&str>, String) {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + 3));
    match rest.split('/').next().and_then(|authority| authority.rfind('@')) {
        Some(at) => (Some(&rest[..at]), format!("{scheme}{}", &rest[at + 1..])),
        None => (None, url.to_string()),
    }
}

/// Hides the user and password of a URL.
pub(crate) fn redact(url: &str) -> String {
    match split_user(url) {
        (Some(_), bare) => bare.replacen("://", "://xxxxx@", 1),
        (None, bare) => bare,
    }
}

/// The URL that a `Location` header of the reply to `base` means.
fn resolve(base: &Uri, location: &str) -> String {
    let scheme = base.scheme_str().unwrap_or_default();
    let authority = base.authority().map_or("", |authority| authority.as_str());
    let directory = base.path().rsplit_once('/').map_or("", |(directory, _)| directory);
    match location {
        _ if location.split(['/', '?']).next().is_some_and(|head| head.contains(':')) => location.to_string(),
        _ if location.starts_with("//") => format!("{scheme}:{location}"),
        _ if location.starts_with('/') => format!("{scheme}://{authority}{location}"),
        _ => format!("{scheme}://{authority}{directory}/{location}"),
    }
}

/// The status, and the first paragraph of the body if it is plain text that cannot upset a terminal.
fn explain(response: Response<ureq::Body>) -> String {
    let (status, mut text) = (response.status(), String::new());
    if response.body().mime_type() == Some("text/plain") {
        // What cannot be read explains nothing.
        let _ = response.into_body().into_reader().take(MOST_BYTES_OF_EXPLANATION).read_to_string(&mut text);
    }
    let lines: Vec<&str> = text.lines().take_while(|line| !line.trim().is_empty()).collect();
    if lines.is_empty() || lines.iter().any(|line| line.contains(|c: char| c.is_control() && c != '\t')) {
        return status.to_string();
    }
    format!("{status}\n\tserver response: {}", lines.join("\n\t"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn locations() {
        let base: Uri = "https://a.test:8443/x/y".parse().unwrap();
        for (location, expected) in [
            ("http://b.test/z", "http://b.test/z"),
            ("//b.test/z", "https://b.test/z"),
            ("/z?to=a:b", "https://a.test:8443/z?to=a:b"),
            ("z", "https://a.test:8443/x/z"),
        ] {
            assert_eq!(resolve(&base, location), expected);
        }
    }

    #[test]
    fn passwords_are_hidden() {
        assert_eq!(redact("https://me:a@b@a.test/x/@v/list"), "https://xxxxx@a.test/x/@v/list");
        assert_eq!(redact("https://a.test/x/@v/list"), "https://a.test/x/@v/list");
    }
}
