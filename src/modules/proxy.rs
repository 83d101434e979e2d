//! The list in GOPROXY, and the module proxy protocol.

use std::fmt::Display;
use std::io::{ErrorKind, Read};

use percent_encoding::percent_decode_str;

use crate::error::Fault;
use crate::{Error, GoEnv, http, path};

#[derive(Debug)]
pub(crate) enum Failure {
    /// 404, 410 or a missing file, after which a `,` in GOPROXY goes on to the next proxy.
    Absent(String),
    Broken(String),
    /// Only `go` can ask this source, and no later one may be asked in its place.
    NeedsGo(String),
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Failure::Broken(message)
    }
}

impl Failure {
    pub fn about(self, subject: &dyn Display) -> Failure {
        let explain = |message| format!("{subject}: {message}");
        match self {
            Failure::Absent(message) => Failure::Absent(explain(message)),
            Failure::Broken(message) => Failure::Broken(explain(message)),
            Failure::NeedsGo(reason) => Failure::NeedsGo(explain(reason)),
        }
    }

    pub fn into_fault(self, subject: &dyn Display) -> Fault {
        match self.about(subject) {
            Failure::Absent(message) | Failure::Broken(message) => Fault::OfImport(message),
            Failure::NeedsGo(reason) => Error::NeedsGo(reason).into(),
        }
    }
}

/// An entry of GOPROXY.
pub(crate) struct Proxy<'a> {
    env: &'a GoEnv,
    entry: &'a str,
}

/// Tries each entry of GOPROXY in turn, as far as the separators allow.
pub(crate) fn first_answer<T>(env: &GoEnv, mut ask: impl FnMut(&Proxy) -> Result<T, Failure>) -> Result<T, Failure> {
    let mut worst = None;
    for listed in env.get("GOPROXY").split_inclusive([',', '|']) {
        let entry = listed.trim_end_matches([',', '|']).trim();
        if entry.is_empty() {
            continue;
        }
        let failure = match ask(&Proxy { env, entry }) {
            Err(failure @ (Failure::Absent(_) | Failure::Broken(_))) => failure,
            settled => return settled,
        };
        let is_absent = matches!(failure, Failure::Absent(_));
        if !is_absent || !matches!(worst, Some(Failure::Broken(_))) {
            worst = Some(failure);
        }
        if entry == "off" || !is_absent && !listed.ends_with('|') {
            break;
        }
    }
    Err(worst.unwrap_or_else(|| "GOPROXY list is not the empty string, but contains no entries".to_string().into()))
}

impl Proxy<'_> {
    /// Reads `<module>/<resource>`, which may have `limit` bytes.
    pub fn get(&self, module: &str, resource: &str, limit: u64) -> Result<Vec<u8>, Failure> {
        if self.entry == "direct" || path::matches_list(&self.env.get("GONOPROXY"), module) {
            return Err(Failure::NeedsGo("no proxy serves it, and only go downloads from version control".to_string()));
        }
        if self.entry == "off" {
            return Err(Failure::Absent("module lookup disabled by GOPROXY=off".to_string()));
        }
        let is_host =
            self.entry.contains(['.', ':', '/']) && !self.entry.contains(":/") && !self.entry.starts_with('/');
        let base = format!("{}{}", if is_host { "https://" } else { "" }, self.entry.trim_end_matches('/'));
        let url = format!("{base}/{}/{resource}", path::escape(module));
        let invalid = |what: &str| Failure::Broken(format!("invalid {what}: {}", http::redact(&base)));
        let outcome = match url.split_once(':') {
            Some(("http" | "https", _)) => http::get(self.env, &url, limit),
            Some(("file", rest)) => match rest.strip_prefix("//").unwrap_or(rest) {
                path if path.starts_with('/') => read_file(&percent_decode_str(path).decode_utf8_lossy(), limit),
                _ => return Err(invalid("file:// proxy URL with non-path elements")),
            },
            Some(_) => return Err(invalid("proxy URL scheme (must be https, http, file)")),
            None => return Err(invalid("proxy URL missing scheme")),
        };
        outcome.map_err(|failure| failure.about(&format!("reading {}", http::redact(&url))))
    }
}

/// Where a proxy has the `mod`, `zip` or `info` file of a version, below the module's path.
pub(crate) fn resource(version: &str, extension: &str) -> String {
    format!("@v/{}.{extension}", path::escape(version))
}

/// The version that an `info` file names.
pub(crate) fn version_in(info: &[u8]) -> Option<String> {
    Some(serde_json::from_slice::<serde_json::Value>(info).ok()?["Version"].as_str()?.to_string())
}

fn read_file(path: &str, limit: u64) -> Result<Vec<u8>, Failure> {
    match std::fs::File::open(path) {
        Ok(file) => read_at_most(file, limit),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Err(Failure::Absent(gantry_stdmod::describe(&cause))),
        Err(cause) => Err(gantry_stdmod::describe(&cause).into()),
    }
}

pub(crate) fn read_at_most(reader: impl Read, limit: u64) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    reader.take(limit + 1).read_to_end(&mut bytes).map_err(|cause| gantry_stdmod::describe(&cause))?;
    if bytes.len() as u64 > limit { Err(format!("larger than the limit of {limit} bytes").into()) } else { Ok(bytes) }
}
