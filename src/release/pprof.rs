//! Reads a CPU profile in pprof's format. The numbers of the fields are those of its `profile.proto`.

use std::io::Read;
use std::path::Path;

use gantry_base::Map;
use gantry_plan::Profile;
use prost::Message;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// The kinds of value that gc takes from a profile.
const CPU_VALUES: [(&str, &str); 2] = [("samples", "count"), ("cpu", "nanoseconds")];

#[derive(Message)]
struct File {
    #[prost(message, repeated, tag = "1")]
    value_kinds: Vec<ValueKind>,
    #[prost(message, repeated, tag = "2")]
    samples: Vec<Sample>,
    #[prost(message, repeated, tag = "4")]
    locations: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    functions: Vec<ProfiledFunction>,
    #[prost(string, repeated, tag = "6")]
    strings: Vec<String>,
}

#[derive(Message)]
struct ValueKind {
    #[prost(uint64, tag = "1")]
    name: u64,
    #[prost(uint64, tag = "2")]
    unit: u64,
}

#[derive(Message)]
struct Sample {
    /// The innermost first.
    #[prost(uint64, repeated, tag = "1")]
    locations: Vec<u64>,
    #[prost(int64, repeated, tag = "2")]
    values: Vec<i64>,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = "1")]
    id: u64,
    /// One for each inlined call, the innermost first.
    #[prost(message, repeated, tag = "4")]
    lines: Vec<Line>,
}

#[derive(Message)]
struct Line {
    #[prost(uint64, tag = "1")]
    function: u64,
}

#[derive(Message)]
struct ProfiledFunction {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    name: u64,
}

pub fn read(path: &Path) -> Result<Profile, String> {
    let in_file = |cause: &dyn std::fmt::Display| format!("cannot use the profile {}: {cause}", path.display());
    let mut bytes = std::fs::read(path).map_err(|cause| in_file(&cause))?;
    // pprof's tools write both forms.
    if bytes.starts_with(&GZIP_MAGIC) {
        let compressed = std::mem::take(&mut bytes);
        flate2::read::GzDecoder::new(&compressed[..]).read_to_end(&mut bytes).map_err(|cause| in_file(&cause))?;
    }
    let file = File::decode(&bytes[..]).map_err(|cause| in_file(&format!("it is not in pprof's format ({cause})")))?;
    let string = |index: u64| file.strings.get(index as usize).map_or("", String::as_str);
    let mut profile = Profile::default();
    if file.samples.is_empty() {
        return Ok(profile);
    }
    let is_cpu = |kind: &ValueKind| CPU_VALUES.contains(&(string(kind.name), string(kind.unit)));
    let column = file.value_kinds.iter().position(is_cpu).ok_or_else(|| in_file(&"it is not a CPU profile"))?;
    let names: Map<u64, &str> = file.functions.iter().map(|function| (function.id, string(function.name))).collect();
    let lines: Map<u64, &[Line]> = file.locations.iter().map(|location| (location.id, &location.lines[..])).collect();
    for sample in &file.samples {
        let frames = sample.locations.iter().filter_map(|id| lines.get(id)).flat_map(|lines| lines.iter());
        let weight = sample.values.get(column).and_then(|&value| u64::try_from(value).ok());
        profile.add(frames.filter_map(|line| names.get(&line.function).copied()), weight.unwrap_or(0));
    }
    Ok(profile)
}
