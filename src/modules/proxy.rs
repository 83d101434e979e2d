//! The client of the module proxy protocol.

use std::io::{ErrorKind, Read};

use crate::{GoEnv, path};

pub enum Answer {
    Found(Vec<u8>),
    /// For this reason, it is the `go` command's job.
    ForGo(&'static str),
}

const DIRECT: Answer = Answer::ForGo("no proxy serves it, so it must come from version control");
const UNAUTHORIZED: Answer = Answer::ForGo("the proxy wants credentials, and only go reads .netrc and GOAUTH");

pub struct Failure {
    pub message: String,
    /// 404, 410 or a missing file, after which a `,` in GOPROXY goes on to the next proxy.
    pub is_absent: bool,
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Failure { message, is_absent: false }
    }
}

/// Asks each proxy of GOPROXY in turn for `<module>/<resource>`, which may have `limit` bytes.
pub fn get(env: &GoEnv, module: &str, resource: &str, limit: u64) -> Result<Answer, Failure> {
    path::check_module_path(module)?;
    if path::matches_list(&env.get("GONOPROXY"), module) {
        return Ok(DIRECT);
    }
    let mut worst: Option<Failure> = None;
    for entry in env.get("GOPROXY").split_inclusive([',', '|']) {
        let failure = match entry.trim_end_matches([',', '|']).trim() {
            "" => continue,
            "direct" => return Ok(DIRECT),
            "off" => return Err("module lookup disabled by GOPROXY=off".to_string().into()),
            proxy => match read(&format!("{}/{}/{resource}", proxy.trim_end_matches('/'), path::escape(module)), limit)
            {
                Ok(answer) => return Ok(answer),
                Err(failure) => failure,
            },
        };
        if !failure.is_absent && !entry.ends_with('|') {
            return Err(failure);
        }
        worst = worst.filter(|earlier| !earlier.is_absent).or(Some(failure));
    }
    Err(worst.unwrap_or_else(|| "GOPROXY lists no proxy".to_string().into()))
}

fn read(url: &str, limit: u64) -> Result<Answer, Failure> {
    let outcome = match url.strip_prefix("file://") {
        Some(file) => match std::fs::File::open(file) {
            Ok(file) => read_at_most(file, limit),
            Err(cause) => Err(Failure {
                message: gantry_stdmod::describe(&cause),
                is_absent: cause.kind() == ErrorKind::NotFound,
            }),
        },
        None if url.contains("://") => download(url, limit),
        None => download(&format!("https://{url}"), limit),
    };
    outcome.map_err(|failure| Failure { message: format!("reading {}: {}", redact(url), failure.message), ..failure })
}

fn read_at_most(reader: impl Read, limit: u64) -> Result<Answer, Failure> {
    let mut bytes = Vec::new();
    reader.take(limit + 1).read_to_end(&mut bytes).map_err(|cause| gantry_stdmod::describe(&cause))?;
    if bytes.len() as u64 > limit {
        Err(format!("larger than the limit of {limit} bytes").into())
    } else {
        Ok(Answer::Found(bytes))
    }
}

/// Hides the user and password of a URL.
fn redact(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + 3));
    match rest.split('/').next().and_then(|authority| authority.rfind('@')) {
        Some(at) => format!("{scheme}xxxxx{}", &rest[at..]),
        None => url.to_string(),
    }
}

fn download(url: &str, limit: u64) -> Result<Answer, Failure> {
    static AGENT: std::sync::LazyLock<ureq::Agent> = std::sync::LazyLock::new(|| {
        let tls = ureq::tls::TlsConfig::builder().root_certs(ureq::tls::RootCerts::PlatformVerifier).build();
        let patience = Some(std::time::Duration::from_secs(120));
        let config = ureq::Agent::config_builder().http_status_as_error(false).tls_config(tls);
        config.timeout_connect(patience).timeout_recv_response(patience).build().into()
    });
    let response = AGENT.get(url).call().map_err(|cause| cause.to_string())?;
    let status = response.status();
    match status.as_u16() {
        200 => read_at_most(response.into_body().into_reader(), limit),
        401 => Ok(UNAUTHORIZED),
        code => Err(Failure { message: status.to_string(), is_absent: matches!(code, 404 | 410) }),
    }
}
