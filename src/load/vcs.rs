//! What version control says about the main module.

use std::path::Path;
use std::process::{Command, Stdio};

use gantry_modules::version::{self, Semver};
use gantry_modules::{Module, path};

#[derive(Clone)]
pub struct Stamp {
    /// The tag or pseudo-version of the commit.
    pub version: Option<String>,
    pub settings: Vec<(&'static str, String)>,
}

/// Describes the Git checkout that holds both `module` and the working directory. With `required`, a repository that
/// cannot be read is an error.
pub fn stamp(module: &Module, working_directory: &Path, required: bool) -> Result<Option<Stamp>, String> {
    let is_root =
        |directory: &&Path| [".git", ".hg", ".svn", ".fslckout"].iter().any(|mark| directory.join(mark).exists());
    let root = module.directory.ancestors().find(is_root).filter(|_| module.is_main && module.version.is_empty());
    let Some(root) = root.filter(|&root| working_directory.ancestors().find(is_root) == Some(root)) else {
        return Ok(None);
    };
    let git = |arguments: &[&str]| {
        let mut command = Command::new("git");
        command.args(["-c", "log.showsignature=false"]).args(arguments).current_dir(root).env("TZ", "UTC");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()
    };
    let failure =
        |cause: &str| format!("error obtaining VCS status: {cause}\n\tUse -buildvcs=false to disable VCS stamping.");
    if !root.join(".git").exists() {
        return if required { Err(failure("gantry reads only Git repositories")) } else { Ok(None) };
    }
    // Each takes as long as a small rebuild, so they run side by side.
    let [status, commit, merged] = [
        &["status", "--porcelain"][..],
        &["log", "-1", "--date=format-local:%Y-%m-%dT%H:%M:%SZ", "--format=%H %cd %D", "--decorate=full"],
        &["for-each-ref", "--format=%(refname)", "--merged=HEAD", "refs/tags"],
    ]
    .map(git)
    .map(|child| {
        let output = child?.wait_with_output();
        output.map(|output| output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned()))
    });
    let is_modified = match status {
        Ok(changes) => !changes.ok_or_else(|| failure("git status failed"))?.is_empty(),
        Err(_) if required => return Err(failure("git is not installed")),
        Err(_) => return Ok(None),
    };
    let mut stamp = Stamp { version: None, settings: vec![("vcs", "git".to_string())] };
    if let [revision, time, references] =
        commit.ok().flatten().unwrap_or_default().splitn(3, ' ').collect::<Vec<_>>()[..]
    {
        stamp.settings.extend([("vcs.revision", revision.to_string()), ("vcs.time", time.to_string())]);
        let major = path::major_version(&module.path);
        // A module in a subdirectory has tags such as `tools/v1.2.3`; one in `v2` shares those of its parent.
        let directory = module.directory.strip_prefix(root).unwrap_or(root).to_string_lossy();
        let directory = major.and_then(|major| directory.strip_suffix(&format!("v{major}"))).unwrap_or(&directory);
        let prefix = format!("refs/tags/{}/", directory.trim_end_matches('/')).replace("//", "/");
        let highest = |references: &str| {
            let suits =
                |tag: &&str| Semver::parse(tag).is_some_and(|v| major.map_or(v.numbers[0] < 2, |m| m == v.numbers[0]));
            let tags = references.split([' ', ',', '\n']).filter_map(|name| name.strip_prefix(&prefix)).filter(suits);
            tags.max_by(|left, right| version::compare(left, right)).map(String::from)
        };
        let version = highest(references).unwrap_or_else(|| {
            pseudo_version(highest(&merged.ok().flatten().unwrap_or_default()).as_deref(), major, time, revision)
        });
        stamp.version = Some(version + if is_modified { "+dirty" } else { "" });
    }
    stamp.settings.push(("vcs.modified", is_modified.to_string()));
    Ok(Some(stamp))
}

fn pseudo_version(earlier_tag: Option<&str>, major: Option<u64>, time: &str, revision: &str) -> String {
    let base = match earlier_tag.and_then(|tag| Some((tag, Semver::parse(tag)?))) {
        None => format!("v{}.0.0-", major.unwrap_or(0)),
        Some((_, Semver { numbers: [major, minor, patch], is_release: true, .. })) => {
            format!("v{major}.{minor}.{}-0.", patch + 1)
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
