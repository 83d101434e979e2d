//! Generates machine code for the functions that a link reaches, and keeps it.
//!
//! Each object has one entry in the cache, which grows as programs reach more of it. For a package that is being
//! edited the entry goes by the package instead, and also holds the stencil of each function. After an edit, only
//! functions of a new shape are generated again; the others get their new names and lines.

use std::sync::LazyLock;

use gantry_base::{Digest, Map, Set, Symbol, parallel_map};
use gantry_cache::Cache;
use gantry_cranelift::Cranelift;
use gantry_link::Generated;
use gantry_object::{Class, Packed};
use serde::{Deserialize, Serialize};

pub(crate) static CRANELIFT: LazyLock<Cranelift> = LazyLock::new(|| Cranelift::default().deferring());

/// What a link wants of one object.
pub(crate) struct Request<'a> {
    pub object: Packed<'a>,
    /// Names the package, if it is one that may be edited.
    pub editable: Option<Digest>,
    /// By their indices in the object.
    pub outlines: Vec<u32>,
}

#[derive(Default, Serialize, Deserialize)]
struct Entry<'a> {
    object: Digest,
    /// Each link that needed more has added one packed object.
    #[serde(borrow)]
    batches: Vec<&'a [u8]>,
    /// An outline, and the batch and atom of its code. Sorted.
    places: Vec<(u32, u32, u32)>,
    /// By the digest of the shape.
    #[serde(borrow)]
    stencils: Vec<(Digest, &'a [u8])>,
}

impl Request<'_> {
    /// What a cache program knows an entry by that has all these functions.
    fn shared_key(&self) -> Digest {
        Digest::of(&("code", gantry_cache::compiler_identity(), self.object.digest(), &self.outlines))
    }
}

impl Entry<'_> {
    fn place(&self, outline: u32) -> Option<(u32, u32)> {
        let (_, batch, atom) = self.places[self.places.binary_search_by_key(&outline, |place| place.0).ok()?];
        Some((batch, atom))
    }
}

struct Job<'a> {
    request: &'a Request<'a>,
    key: Digest,
    entry: Entry<'static>,
    files: Vec<Symbol>,
    /// The outlines that have no code yet, with their shapes.
    missing: Vec<(u32, Digest)>,
}

/// How many functions were wanted, how many of those had no code, and how many shapes had no stencil.
#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    pub reached: usize,
    pub missing: usize,
    pub generated: usize,
}

fn shape(object: &Packed, outline: u32) -> Digest {
    Digest::of_bytes(object.bytes(&object.atoms()[outline as usize]))
}

impl<'a> Job<'a> {
    fn open(cache: &Cache, request: &'a Request<'a>) -> Job<'a> {
        let object = request.object.digest();
        let key = Digest::of(&("code", gantry_cache::compiler_identity(), request.editable.unwrap_or(object)));
        let mut entry: Entry = cache.get(key).and_then(|[bytes]| postcard::from_bytes(bytes).ok()).unwrap_or_default();
        if entry.object != object {
            entry = Entry { object, stencils: entry.stencils, ..Entry::default() };
        }
        if request.outlines.iter().any(|&outline| entry.place(outline).is_none()) {
            let shared = cache.fetch(|| request.shared_key(), key);
            entry = shared.and_then(|[bytes]| postcard::from_bytes(bytes).ok()).unwrap_or(entry);
        }
        let missing = request.outlines.iter().filter(|&&outline| entry.place(outline).is_none());
        let missing: Vec<_> = missing.map(|&outline| (outline, shape(&request.object, outline))).collect();
        let files = if missing.is_empty() { Vec::new() } else { request.object.file_symbols() };
        Job { request, key, entry, files, missing }
    }

    /// Adds the missing functions as a new batch, and returns the entry as the cache has it then.
    fn extend(&self, cache: &Cache, stencils: &Map<Digest, &[u8]>) -> Result<Entry<'static>, String> {
        let object = &self.request.object;
        let atoms = parallel_map(&self.missing, |(outline, shape)| {
            gantry_cranelift::instantiate(stencils[shape], object.unpack_atom(*outline, &self.files))
        });
        let batch = gantry_object::pack(&atoms.into_iter().collect::<Result<Vec<_>, _>>()?);
        let Entry { object: digest, batches, places, .. } = &self.entry;
        let added = self.missing.iter().zip(0..).map(|(&(outline, _), atom)| (outline, batches.len() as u32, atom));
        let mut places: Vec<_> = places.iter().copied().chain(added).collect();
        places.sort_unstable();
        let batches = batches.iter().copied().chain([&batch[..]]).collect();
        let entry = Entry { object: *digest, batches, places, stencils: self.stencils_to_keep(stencils) };
        let size = entry
            .batches
            .iter()
            .chain(entry.stencils.iter().map(|stencil| &stencil.1))
            .map(|bytes| bytes.len() + 32)
            .sum::<usize>();
        let bytes = postcard::to_extend(&entry, Vec::with_capacity(size + 12 * entry.places.len()))
            .expect("an entry can be encoded");
        let [stored] = cache.put_or_keep(self.key, [&bytes]);
        cache.share(|| self.request.shared_key(), [stored]);
        postcard::from_bytes(stored).map_err(|error| error.to_string())
    }

    /// Those of every function that the package still has, since another program may reach it.
    fn stencils_to_keep<'s>(&self, stencils: &Map<Digest, &'s [u8]>) -> Vec<(Digest, &'s [u8])> {
        let (object, known) = (&self.request.object, Map::from_iter(self.missing.iter().copied()));
        let atoms = object
            .atoms()
            .iter()
            .zip(0..)
            .filter(|(atom, _)| self.request.editable.is_some() && atom.class() == Class::Outline);
        let shapes = atoms.map(|(_, index)| known.get(&index).copied().unwrap_or_else(|| shape(object, index)));
        let mut seen = Set::default();
        shapes.filter(|&shape| seen.insert(shape)).filter_map(|shape| Some((shape, *stencils.get(&shape)?))).collect()
    }
}

pub(crate) fn generate(cache: &Cache, requests: &[Request]) -> Result<(Generated<'static>, Counts), String> {
    let jobs: Vec<Job> = requests.iter().map(|request| Job::open(cache, request)).collect();
    let incomplete = || jobs.iter().filter(|job| !job.missing.is_empty());
    let mut stencils: Map<Digest, &[u8]> = incomplete().flat_map(|job| job.entry.stencils.iter().copied()).collect();
    let mut seen = Set::default();
    let missing = incomplete().flat_map(|job| job.missing.iter().map(move |&(outline, shape)| (job, outline, shape)));
    let mut new: Vec<_> =
        missing.filter(|&(_, _, shape)| !stencils.contains_key(&shape) && seen.insert(shape)).collect();
    // The largest first, so that the threads end together.
    new.sort_by_key(|&(job, outline, _)| std::cmp::Reverse(job.request.object.atoms()[outline as usize].size));
    let made = parallel_map(&new, |&(job, outline, _)| {
        CRANELIFT.stencil(&job.request.object.unpack_atom(outline, &job.files))
    });
    for (&(_, _, shape), stencil) in new.iter().zip(&made) {
        stencils.insert(shape, stencil.as_ref()?);
    }
    let extended = parallel_map(&Vec::from_iter(incomplete()), |job| job.extend(cache, &stencils));

    let (mut extended, mut generated) = (extended.iter(), Generated::default());
    for job in &jobs {
        let entry =
            if job.missing.is_empty() { &job.entry } else { extended.next().expect("one for each").as_ref()? };
        let first = generated.objects.len() as u32;
        let damaged = || "the cached code is damaged".to_string();
        for batch in &entry.batches {
            generated.objects.push(Packed::new(batch).ok_or_else(damaged)?);
        }
        for &outline in &job.request.outlines {
            let (batch, atom) = entry.place(outline).ok_or_else(damaged)?;
            generated.atoms.push((first + batch, atom));
        }
    }
    let missing = jobs.iter().map(|job| job.missing.len()).sum();
    let counts = Counts { reached: generated.atoms.len(), missing, generated: new.len() };
    Ok((generated, counts))
}
