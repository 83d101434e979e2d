//! The version that a query such as `latest`, `v1.2`, `<v2` or `main` means on one proxy, for use without `go`.

use std::cmp::Ordering;

use crate::archive::MAX_GO_MOD;
use crate::modfile::{Kind, ModFile};
use crate::path;
use crate::proxy::{self, Failure, Proxy, resource};
use crate::version::{self, Semver};

/// A query that chooses among the listed versions.
enum Range {
    Latest,
    /// The versions that start with `written` and a dot, from the first release of those.
    Prefix {
        written: String,
        first: String,
    },
    /// The versions on one side of `bound`. The nearest wins.
    Beside {
        bound: String,
        side: Ordering,
        inclusive: bool,
    },
}

impl Range {
    /// `None` stands for a single version or revision.
    fn parse(query: &str) -> Result<Option<Range>, String> {
        let is_short = |text: &str, complete: &str| complete.len() > text.len();
        let (side, rest) = match query.split_at_checked(1) {
            Some(("<", rest)) => (Ordering::Less, rest),
            Some((">", rest)) => (Ordering::Greater, rest),
            _ if matches!(query, "latest" | "upgrade") => return Ok(Some(Range::Latest)),
            _ => {
                let first = version::canonical(query).filter(|complete| is_short(query, complete));
                return Ok(first.map(|first| Range::Prefix { written: query.to_string(), first }));
            }
        };
        let (written, inclusive) = rest.strip_prefix('=').map_or((rest, false), |written| (written, true));
        let bound =
            version::canonical(written).ok_or(format!("invalid semantic version {written:?} in range {query:?}"))?;
        // `<=v1.2` and `>v1.2` would not say on which side v1.2.3 is.
        if is_short(written, &bound) && inclusive == side.is_lt() {
            return Err(format!("ambiguous semantic version {written:?} in range {query:?}"));
        }
        Ok(Some(Range::Beside { bound, side, inclusive }))
    }

    fn contains(&self, candidate: &str) -> bool {
        match self {
            Range::Latest => true,
            Range::Prefix { written, first } => {
                candidate.starts_with(&format!("{written}.")) && version::compare(candidate, first).is_ge()
            }
            Range::Beside { bound, side, inclusive } => {
                let order = version::compare(candidate, bound);
                order == *side || *inclusive && order.is_eq()
            }
        }
    }

    /// Whether it names a major version that `module` can have only as `+incompatible`.
    fn asks_for_incompatible(&self, module: &str) -> bool {
        let (Range::Prefix { first: named, .. } | Range::Beside { bound: named, .. }) = self else { return false };
        Semver::parse(named).is_some_and(|named| !path::allows_major(path::major_version(module), named.numbers[0]))
    }
}

pub(crate) fn resolve(proxy: &Proxy, module: &str, query: &str) -> Result<String, Failure> {
    let named_by = |resource: &str| {
        let info = proxy.get(module, resource, MAX_GO_MOD)?;
        proxy::version_in(&info).ok_or_else(|| Failure::Broken("the proxy named no version".to_string()))
    };
    let Some(range) = Range::parse(query)? else {
        let named = named_by(&resource(query, "info"))?;
        if Semver::parse(query).is_some() && version::compare(&named, query).is_ne() {
            return Err(format!("proxy returned info for version {named} instead of requested version").into());
        }
        return Ok(named);
    };
    let list = proxy.get(module, "@v/list", MAX_GO_MOD)?;
    let list = String::from_utf8_lossy(&list);
    let mut listed: Vec<&str> = list.lines().filter_map(|line| line.split_whitespace().next()).collect();
    listed.retain(|name| Semver::parse(name).is_some() && !version::is_pseudo(name));
    listed.sort_by_key(|name| Semver::parse(name));
    // The latest version says which ones its author has withdrawn.
    let latest = match choose(proxy, module, &listed, &Range::Latest)? {
        Some(latest) => ModFile::parse("go.mod", &go_mod(proxy, module, latest)?, Kind::Dependency)?,
        None => ModFile::default(),
    };
    listed.retain(|name| range.contains(name) && !latest.retracts(name));
    let chosen = match (choose(proxy, module, &listed, &range)?, &range) {
        (None, Range::Latest) => match named_by("@latest") {
            Err(Failure::Absent(_)) => None,
            untagged => Some(untagged?).filter(|name| !latest.retracts(name)),
        },
        (chosen, _) => chosen.map(String::from),
    };
    chosen.ok_or_else(|| Failure::Absent(format!("no matching versions for query {query:?}")))
}

fn go_mod(proxy: &Proxy, module: &str, version: &str) -> Result<Vec<u8>, Failure> {
    proxy.get(module, &resource(version, "mod"), MAX_GO_MOD)
}

/// The best of `ascending`. Releases come before pre-releases, and once a module has a `go.mod` its `+incompatible`
/// versions count only if the range asks for them.
fn choose<'a>(proxy: &Proxy, module: &str, ascending: &[&'a str], range: &Range) -> Result<Option<&'a str>, Failure> {
    let mut candidates = ascending.to_vec();
    let compatible = ascending.partition_point(|name| !name.ends_with("+incompatible"));
    if (1..ascending.len()).contains(&compatible) && !range.asks_for_incompatible(module) {
        let made_up_by_proxy = format!("module {module}\n");
        if go_mod(proxy, module, ascending[compatible - 1])? != made_up_by_proxy.as_bytes() {
            candidates.truncate(compatible);
        }
    }
    if !matches!(range, Range::Beside { side: Ordering::Greater, .. }) {
        candidates.reverse();
    }
    let release = candidates.iter().find(|name| Semver::parse(name).is_some_and(|parsed| parsed.is_release));
    Ok(release.or(candidates.first()).copied())
}
