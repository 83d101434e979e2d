//! The format of an entry, and how damage to one is found without reading it on every build.
//!
//! An entry is a checksum, the lengths of its parts, and the parts. Once the checksum has been verified, the file gets
//! a seal: its time of modification is set to the present second, with nanoseconds that come from the checksum and
//! from the kernel's identifier for this boot. A write or a copy breaks the seal, and so does a crash of the machine,
//! which may have lost writes. A seal lasts an hour, so it also tells when the entry was last used.

use std::fs::File;
use std::io::{self, Write};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use gantry_base::Digest;
use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

const SEAL_LIFE: Duration = Duration::from_secs(3600);

fn lengths<const N: usize>(parts: [&[u8]; N]) -> [[u8; 8]; N] {
    parts.map(|part| (part.len() as u64).to_le_bytes())
}

/// It covers the key, so that an entry under another's name is damaged too.
fn checksum<const N: usize>(key: Digest, parts: [&[u8]; N]) -> u64 {
    let mut hasher = Xxh3::new();
    [&key.0, lengths(parts).as_flattened()].into_iter().chain(parts).for_each(|bytes| hasher.update(bytes));
    hasher.digest()
}

fn seal_nanoseconds(key: Digest, checksum: u64) -> u32 {
    (xxh3_64_with_seed(crate::boot_identity(), xxh3_64_with_seed(&key.0, checksum)) % 1_000_000_000) as u32
}

/// Where the time cannot be set, or is too coarse, the entry is verified each time.
fn seal(file: &File, key: Digest, checksum: u64) {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let _ =
        file.set_modified(UNIX_EPOCH + Duration::new(now.as_secs().saturating_sub(1), seal_nanoseconds(key, checksum)));
}

fn is_sealed(file: &File, key: Digest, checksum: u64) -> bool {
    let Ok(time) = file.metadata().and_then(|metadata| metadata.modified()) else { return false };
    time.elapsed().is_ok_and(|age| age < SEAL_LIFE)
        && time.duration_since(UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() == seal_nanoseconds(key, checksum))
}

pub fn write<const N: usize>(mut file: &File, key: Digest, parts: [&[u8]; N]) -> io::Result<()> {
    let checksum = checksum(key, parts);
    file.write_all(&[&checksum.to_le_bytes(), lengths(parts).as_flattened()].concat())?;
    parts.iter().try_for_each(|part| file.write_all(part))?;
    seal(file, key, checksum);
    Ok(())
}

/// The parts, unless the entry is damaged.
pub fn read<const N: usize>(file: &File, key: Digest) -> Option<[&'static [u8]; N]> {
    let (stored, rest) = crate::map(file).ok()?.split_first_chunk()?;
    let (stored, parts) = (u64::from_le_bytes(*stored), split(rest)?);
    if !is_sealed(file, key, stored) {
        (checksum(key, parts) == stored).then(|| seal(file, key, stored))?;
    }
    Some(parts)
}

/// An entry for another machine.
pub fn encode<const N: usize>(key: Digest, parts: [&[u8]; N]) -> Vec<u8> {
    [&[&checksum(key, parts).to_le_bytes(), lengths(parts).as_flattened()][..], &parts].concat().concat()
}

pub fn verify<const N: usize>(entry: &[u8], key: Digest) -> Option<[&[u8]; N]> {
    let (stored, rest) = entry.split_first_chunk()?;
    split(rest).filter(|&parts| checksum(key, parts) == u64::from_le_bytes(*stored))
}

fn split<const N: usize>(entry: &[u8]) -> Option<[&[u8]; N]> {
    let (lengths, mut rest) = entry.split_at_checked(N * 8)?;
    let mut parts = [&[][..]; N];
    for (part, length) in parts.iter_mut().zip(lengths.as_chunks().0) {
        (*part, rest) = rest.split_at_checked(u64::from_le_bytes(*length) as usize)?;
    }
    rest.is_empty().then_some(parts)
}
