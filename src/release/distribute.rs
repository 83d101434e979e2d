//! `-distributor`: has a program run ThinLTO's code generation elsewhere.
//!
//! It gets the jobs in the JSON of lld's distributed ThinLTO. lld's own jobs call clang, which cannot be given our
//! passes, so ours call lld for some of the modules. What they generate goes into lld's cache, for the link to find.

use std::fs;
use std::io::{self, BufRead};
use std::path::Path;
use std::process::{Command, Stdio};

use gantry_base::topic;
use serde_json::json;

use crate::generated::Generated;
use crate::lld::{self, Link};
use crate::modules::Module;

const JOBS: &str = "jobs.json";
/// Each job reads the summaries of all modules, so small modules share one.
const LEAST_BYTES_IN_JOB: usize = 512 << 10;

/// Takes lld, the output, and more arguments for lld. Each object follows a line with its name and size.
const SCRIPT: &str = r#"linker=$1 output=$2; shift 2
"$linker" @arguments --threads=1 --thinlto-cache-dir="$output.cache" "$@"
(cd "$output.cache"; for name in llvmcache-*; do echo "$name" $(wc -c <"$name"); cat "$name"; done) >"$output""#;

/// Adds the code of the `wanted` modules to `generated`. A failure costs only a warning.
pub fn run(distributor: &Path, link: &Link, modules: &[Module], wanted: &[usize], generated: &Generated) {
    if let Err(cause) = distribute(distributor, link, &group(modules, wanted), generated) {
        eprintln!("gantry: warning: going on without the distributor `{}`: {cause}", distributor.display());
    }
}

/// The largest first, so that they start first.
fn group(modules: &[Module], wanted: &[usize]) -> Vec<Vec<usize>> {
    let size = |&index: &usize| modules[index].bytes.len();
    let mut wanted = wanted.to_vec();
    wanted.sort_by_key(|index| std::cmp::Reverse(size(index)));
    let mut jobs: Vec<Vec<usize>> = Vec::new();
    for index in wanted {
        match jobs.last_mut().filter(|job| job.iter().map(size).sum::<usize>() < LEAST_BYTES_IN_JOB) {
            Some(job) => job.push(index),
            None => jobs.push(vec![index]),
        }
    }
    jobs
}

fn distribute(distributor: &Path, link: &Link, jobs: &[Vec<usize>], generated: &Generated) -> io::Result<()> {
    let outputs = Vec::from_iter((0..jobs.len()).map(|job| format!("job{job}.out")));
    let describe = |(job, output): (&Vec<usize>, &String)| {
        let modules = Vec::from_iter(job.iter().map(|&index| lld::module_file(index)));
        let choices = modules.iter().map(|module| format!("--thinlto-single-module={module}"));
        let arguments = Vec::from_iter([output.clone()].into_iter().chain(choices));
        json!({"args": arguments, "inputs": modules, "outputs": [output]})
    };
    let command = ["/bin/sh", "-ec", SCRIPT, "sh", &link.linker.to_string_lossy()].map(String::from);
    let description = json!({
        "common": {"linker_output": lld::OUTPUT, "args": command, "inputs": link.files},
        "jobs": Vec::from_iter(jobs.iter().zip(&outputs).map(describe)),
    });
    fs::write(link.path(JOBS), description.to_string())?;
    let has_directory = distributor.components().count() > 1;
    let mut command = Command::new(if has_directory { std::path::absolute(distributor)? } else { distributor.into() });
    command.arg(JOBS).current_dir(link.path("")).stdin(Stdio::null()).stdout(io::stderr());
    tracing::info!(target: topic::STEPS, "{command:?}");
    let status = command.status()?;
    if !status.success() {
        return Err(io::Error::other(status.to_string()));
    }
    let take = |output: &String| unpack(&fs::read(link.path(output))?, generated);
    outputs.iter().try_for_each(|output| take(output).map_err(|cause| io::Error::other(format!("{output}: {cause}"))))
}

fn unpack(mut output: &[u8], generated: &Generated) -> io::Result<()> {
    while !output.is_empty() {
        let mut header = String::new();
        output.read_line(&mut header)?;
        let named = header.trim_end().split_once(' ');
        let entry = named.and_then(|(name, size)| Some((name, output.split_off(..size.parse::<usize>().ok()?)?)));
        let (name, object) = entry.ok_or_else(|| io::Error::other("it is damaged"))?;
        generated.adopt(name, &mut object.to_vec())?;
    }
    Ok(())
}
