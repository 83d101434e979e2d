//! What Git says about the main module: its commit, and the version that names it.

use std::path::Path;
use std::process::{Child, Command, Stdio};

use gantry_modules::modfile::{Kind, ModFile};
use gantry_modules::version::{self, Semver};
use gantry_modules::{Module, path};

use crate::vcs::{Obstacle, VcsError};

#[derive(Clone)]
pub struct VcsStamp {
    /// The tag or pseudo-version of the commit.
    pub version: Option<String>,
    pub settings: Vec<(&'static str, String)>,
}

/// A running `git`. Each takes as long as a small rebuild, so they run side by side.
struct Git(std::io::Result<Child>);

impl Git {
    fn start(root: &Path, arguments: &[&str]) -> Git {
        let mut command = Command::new("git");
        command.args(["-c", "log.showsignature=false"]).args(arguments).current_dir(root).env("TZ", "UTC");
        Git(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn())
    }

    /// Starts to read the committed `go.mod` of a directory below the root.
    fn go_mod(root: &Path, directory: &str) -> Git {
        Git::start(root, &["cat-file", "blob", &format!("HEAD:{}", Path::new(directory).join("go.mod").display())])
    }

    fn output(self) -> Result<String, Obstacle> {
        let output = self.0.and_then(Child::wait_with_output);
        let output = output.map_err(|cause| Obstacle::Git(gantry_stdmod::describe(&cause)))?;
        match output.status.code() {
            Some(0) => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            Some(code) => Err(Obstacle::Git(format!("exit status {code}"))),
            None => Err(Obstacle::Git(output.status.to_string())),
        }
    }
}

/// Describes the Git checkout at `root`, which holds `module`.
pub fn stamp(root: &Path, module: &Module) -> Result<VcsStamp, VcsError> {
    let status = Git::start(root, &["status", "--porcelain"]);
    let date = "--date=format-local:%Y-%m-%dT%H:%M:%SZ";
    let log = Git::start(root, &["log", "-1", date, "--format=%H %cd %D", "--decorate=full"]);
    let versioning = Versioning::start(root, &module.path).map(Versioning::finish);
    let (status, log) = (status.output(), log.output());
    let is_modified = !status?.is_empty();
    let log = match log {
        // There is no commit yet.
        Err(_) if is_modified => String::new(),
        log => log?,
    };
    let mut stamp = VcsStamp { version: None, settings: vec![("vcs", "git".to_string())] };
    if let [revision, time, references] = log.splitn(3, ' ').collect::<Vec<_>>()[..] {
        stamp.settings.extend([("vcs.revision", revision.to_string()), ("vcs.time", time.to_string())]);
        stamp.version = versioning.flatten().map(|tags| match tags.version(references, time, revision) {
            clean if !is_modified => clean,
            incompatible if incompatible.contains('+') => incompatible + ".dirty",
            plain => plain + "+dirty",
        });
    }
    stamp.settings.push(("vcs.modified", is_modified.to_string()));
    Ok(stamp)
}

fn module_path(go_mod: &[u8]) -> Option<String> {
    ModFile::parse("go.mod", go_mod, Kind::Dependency).ok().map(|file| file.module)
}

/// The questions to Git about a module's version. `go` names the commit as a proxy would, so it finds the module by
/// its path below that of the root's module, and in the commit rather than on disk.
struct Versioning<'a> {
    root: &'a Path,
    /// Without a major version's subdirectory.
    directory: String,
    major: Option<u64>,
    is_on_gopkg_in: bool,
    merged: Git,
    go_mod: Git,
    /// That of `directory/v2`, which shares the tags of `directory`.
    go_mod_of_major: Option<Git>,
}

/// The tags that can name versions of one module.
struct VersionTags<'a> {
    root: &'a Path,
    /// What their references start with: a module in a subdirectory has tags such as `tools/v1.2.3`.
    prefix: String,
    major: Option<u64>,
    /// Whether the commit has no `go.mod`, so that any major version will do as `+incompatible`.
    predates_modules: bool,
    /// The references of the commit and its ancestors.
    merged: String,
}

impl<'a> Versioning<'a> {
    fn start(root: &'a Path, module: &str) -> Option<Versioning<'a>> {
        let root_module = module_path(&std::fs::read(root.join("go.mod")).ok()?)?;
        let ((repository, _), (stem, major)) = (path::split_major(&root_module)?, path::split_major(module)?);
        let is_on_gopkg_in = module.starts_with("gopkg.in/");
        // For `go`, `x.v2` does not lie below `x`.
        path::below(module, repository)?;
        let directory = path::below(stem, repository)?.to_string();
        let of_major = |major| Git::go_mod(root, format!("{directory}/v{major}").trim_start_matches('/'));
        Some(Versioning {
            merged: Git::start(root, &["for-each-ref", "--format=%(refname)", "--merged=HEAD", "refs/tags"]),
            go_mod: Git::go_mod(root, &directory),
            go_mod_of_major: if is_on_gopkg_in { None } else { major.map(of_major) },
            root,
            directory,
            major,
            is_on_gopkg_in,
        })
    }

    /// `None` if the commit does not hold the module.
    fn finish(self) -> Option<VersionTags<'a>> {
        let declares_major = |git: Git| {
            let declared = module_path(git.output().ok()?.as_bytes()).unwrap_or_default();
            let promised = path::split_major(&declared).map(|(_, major)| major.filter(|&major| major > 1));
            Some(!declared.is_empty() && promised == Some(self.major.filter(|&major| major > 1)))
        };
        let (plain, of_major) = (declares_major(self.go_mod), self.go_mod_of_major.and_then(declares_major));
        let merged = self.merged.output().ok()?;
        let is_held = match (plain, of_major) {
            (_, Some(suits)) => suits && plain != Some(true),
            (Some(suits), None) => suits,
            (None, None) => self.directory.is_empty() && (self.major.is_none() || self.is_on_gopkg_in),
        };
        let prefix = format!("refs/tags/{}/", self.directory).replace("//", "/");
        let predates_modules = plain.is_none() && self.major.is_none();
        is_held.then_some(VersionTags { root: self.root, prefix, major: self.major, predates_modules, merged })
    }
}

impl VersionTags<'_> {
    /// The version of a commit that has `references`.
    fn version(&self, references: &str, time: &str, revision: &str) -> String {
        let name = match self.highest(references, false) {
            Some(tag) => tag,
            None => pseudo_version(self.highest(&self.merged, true).as_deref(), self.major, time, revision),
        };
        let is_compatible = Semver::parse(&name).is_some_and(|name| path::allows_major(self.major, name.numbers[0]));
        if is_compatible { name } else { name + "+incompatible" }
    }

    /// A tag with build metadata is no version itself, but can be the base of a pseudo-version.
    fn highest(&self, references: &str, with_metadata: bool) -> Option<String> {
        let names = references.split([' ', ',', '\n']).filter_map(|reference| reference.strip_prefix(&self.prefix));
        let versions = names.filter_map(|name| {
            let bare = name.split('+').next()?;
            let is_usable = (with_metadata || bare == name) && version::canonical(name).is_some();
            if is_usable && !version::is_pseudo(name) { Some((Semver::parse(bare)?, bare)) } else { None }
        });
        let (_, highest) = versions.filter(|(parsed, _)| self.allows(parsed.numbers[0])).max()?;
        Some(highest.to_string())
    }

    fn allows(&self, major: u64) -> bool {
        let has_own_module = || Git::go_mod(self.root, &format!("v{major}")).output().is_ok();
        path::allows_major(self.major, major) || self.predates_modules && !has_own_module()
    }
}

fn pseudo_version(earlier_tag: Option<&str>, major: Option<u64>, time: &str, revision: &str) -> String {
    let base = match earlier_tag.and_then(|tag| Some((tag, Semver::parse(tag)?))) {
        None => format!("v{}.0.0-", major.unwrap_or(0)),
        Some((_, Semver { numbers: [major, minor, patch], is_release: true, .. })) => {
            format!("v{major}.{minor}.{}-0.", u128::from(patch) + 1)
        }
        Some((prerelease, _)) => format!("{prerelease}.0."),
    };
    format!("{base}{}-{revision:.12}", time.replace(|c: char| !c.is_ascii_digit(), ""))
}

#[cfg(test)]
mod tests {
    #[test]
    fn pseudo_versions() {
        let after = |tag, major| super::pseudo_version(tag, major, "2026-01-02T03:04:05Z", "0123456789abcdef");
        assert_eq!(after(None, Some(3)), "v3.0.0-20260102030405-0123456789ab");
        assert_eq!(after(Some("v1.4.0"), None), "v1.4.1-0.20260102030405-0123456789ab");
        assert_eq!(after(Some("v1.4.0-rc.1"), None), "v1.4.0-rc.1.0.20260102030405-0123456789ab");
    }
}
