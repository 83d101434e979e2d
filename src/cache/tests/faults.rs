//! Damage to entries, and trimming.

use std::fs;
use std::time::{Duration, SystemTime};

use gantry_base::Digest;
use gantry_cache::{Cache, PROGRAMS};

const PARTS: [&[u8]; 2] = [b"ab", b"cde"];

#[test]
fn any_damage_is_a_miss() {
    let directory = tempfile::tempdir().unwrap();
    let (cache, key) = (Cache::new(directory.path().into()), Digest::of_bytes(b"key"));
    assert_eq!(cache.get::<2>(key), None);
    assert_eq!(cache.put(key, PARTS).unwrap(), PARTS);
    let entry = fs::read(cache.path(key)).unwrap();
    for at in 0..entry.len() {
        let mut flipped = entry.clone();
        flipped[at] ^= 1;
        for damaged in [&flipped, &entry[..at]] {
            cache.put(key, PARTS).unwrap();
            fs::write(cache.path(key), damaged).unwrap();
            assert_eq!(cache.get::<2>(key), None);
        }
    }
}

#[test]
fn a_copy_serves_only_under_its_own_name() {
    let directory = tempfile::tempdir().unwrap();
    let cache = Cache::new(directory.path().into());
    let [key, other] = [b"a", b"b"].map(|name| Digest::of_bytes(name));
    cache.put(key, PARTS).unwrap();
    cache.put(other, [b"", b""]).unwrap();
    fs::write(cache.path(key), fs::read(cache.path(key)).unwrap()).unwrap();
    assert_eq!(cache.get(key), Some(PARTS));
    fs::rename(cache.path(key), cache.path(other)).unwrap();
    assert_eq!(cache.get::<2>(other), None);
}

#[test]
fn trimming_keeps_what_was_used_last_and_what_is_not_ours() {
    const LIMIT: u64 = 1 << 20;
    let directory = tempfile::tempdir().unwrap();
    let cache = Cache::new(directory.path().into()).with_limit(LIMIT);
    let age = |path: &std::path::Path, hours: u64| {
        fs::File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(hours * 3600)).unwrap();
    };
    let [foreign, abandoned] = ["a/notes.txt", "a/.tmpAbCdEf"].map(|name| directory.path().join(name));
    fs::create_dir(directory.path().join("a")).unwrap();
    for path in [&foreign, &abandoned] {
        fs::write(path, "text").unwrap();
        age(path, 1000);
    }
    let keys: Vec<_> = (0..100u8).map(|number| Digest::of_bytes(&[number])).collect();
    for (index, &key) in keys.iter().enumerate() {
        cache.put(key, [&[0; 50_000]]).unwrap();
        age(&cache.path(key), 200 - index as u64);
        assert!(cache.get::<1>(keys[0]).is_some());
        let sizes = keys.iter().filter_map(|&key| Some(fs::metadata(cache.path(key)).ok()?.len()));
        assert!(sizes.sum::<u64>() <= LIMIT);
    }
    assert!(cache.path(keys[90]).exists() && !cache.path(keys[1]).exists());
    assert!(foreign.exists() && !abandoned.exists());
}

#[test]
fn what_serves_a_path_that_is_gone_is_removed() {
    let directory = tempfile::tempdir().unwrap();
    let cache = Cache::new(directory.path().join("cache"));
    let [kept, orphan, with_draft] = ["kept", "orphan", "with draft"].map(|name| {
        let (state, output) = (cache.root().join(PROGRAMS).join(name), directory.path().join(name));
        fs::create_dir_all(&state).unwrap();
        fs::write(state.join("base"), "state").unwrap();
        fs::write(&output, "executable").unwrap();
        cache.account_for(&state, &output, 5);
        (state, output)
    });
    fs::write(with_draft.0.join(".draft"), "unfinished").unwrap();
    fs::remove_file(orphan.1).unwrap();
    fs::remove_file(with_draft.1).unwrap();
    cache.account(64 << 20);
    assert!(kept.0.join("base").exists() && kept.1.exists() && !orphan.0.exists());
    assert!(with_draft.0.join(".draft").exists() && !with_draft.0.join("base").exists());
}
