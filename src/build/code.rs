//! Generates machine code for the functions that a link reaches, and keeps it.
//!
//! Each object has one entry in the cache, which grows as programs reach more of it. For a package that is being
//! edited the entry goes by the package instead, and has a *stock* beside it: the code and the stencils of an earlier
//! version. A function that is unchanged since then takes its code from there, and one that has only kept its shape
//! takes its stencil. The stock is replaced when it no longer serves most functions.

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
    /// Of the stock's code, which is batch 0.
    stock: Digest,
    /// Each link that needed more has added one packed object. They count from 1.
    #[serde(borrow)]
    batches: Vec<&'a [u8]>,
    /// An outline, and the batch and atom of its code. Sorted.
    places: Vec<(u32, u32, u32)>,
    /// Those that the stock lacks, by the digest of the shape.
    #[serde(borrow)]
    stencils: Vec<(Digest, &'a [u8])>,
}

#[derive(Default, Serialize, Deserialize)]
struct Stock<'a> {
    /// A packed object.
    code: &'a [u8],
    /// For each of its atoms, the digest of the outline.
    outlines: Vec<Digest>,
    #[serde(borrow)]
    stencils: Vec<(Digest, &'a [u8])>,
}

/// The stock is replaced when more than one function in this many needs other code.
const STOCK_TOLERANCE: usize = 4;

impl Request<'_> {
    /// What a cache program knows an entry or a stock by that has all these functions.
    fn shared_key(&self) -> Digest {
        Digest::of(&(
            "code",
            gantry_cache::compiler_identity(),
            self.editable.is_some(),
            self.object.digest(),
            &self.outlines,
        ))
    }

    fn key(&self, kind: &str) -> Digest {
        Digest::of(&(kind, gantry_cache::compiler_identity(), self.editable.unwrap_or(self.object.digest())))
    }
}

impl Entry<'_> {
    fn place(&self, outline: u32) -> Option<(u32, u32)> {
        let (_, batch, atom) = self.places[self.places.binary_search_by_key(&outline, |place| place.0).ok()?];
        Some((batch, atom))
    }
}

impl Stock<'_> {
    fn digest(&self) -> Digest {
        Packed::new(self.code).map(|code| code.digest()).unwrap_or_default()
    }
}

struct Job<'a> {
    request: &'a Request<'a>,
    entry: Entry<'static>,
    stock: Stock<'static>,
    files: Vec<Symbol>,
    /// The outlines that have no code yet, with their shapes.
    missing: Vec<(u32, Digest)>,
    replaces_stock: bool,
}

/// How many functions were wanted, how many of those had no code, and how many shapes had no stencil.
#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    pub reached: usize,
    pub missing: usize,
    pub generated: usize,
}

fn shape(object: &Packed, outline: u32) -> Digest {
    Digest(xxhash_rust::xxh3::xxh3_128(object.bytes(&object.atoms()[outline as usize])).to_le_bytes())
}

fn load<T: Deserialize<'static>>(entry: Option<[&'static [u8]; 1]>) -> Option<T> {
    postcard::from_bytes(entry?[0]).ok()
}

/// `size` is about that of the encoding.
fn store(cache: &Cache, key: Digest, value: &impl Serialize, size: usize) -> [&'static [u8]; 1] {
    cache
        .put_or_keep(key, [&postcard::to_extend(value, Vec::with_capacity(size * 9 / 8)).expect("code can be encoded")])
}

const DAMAGED: &str = "the cached code is damaged";

impl<'a> Job<'a> {
    fn open(cache: &Cache, request: &'a Request<'a>) -> Job<'a> {
        let stock = request.editable.and_then(|_| load(cache.get(request.key("stock"))));
        let job = Job::with_stock(cache, request, stock.unwrap_or_default());
        let shared = job.replaces_stock.then(|| load(cache.fetch(|| request.shared_key(), request.key("stock"))));
        shared.flatten().map_or(job, |stock| Job::with_stock(cache, request, stock))
    }

    fn with_stock(cache: &Cache, request: &'a Request<'a>, stock: Stock<'static>) -> Job<'a> {
        let (object, key) = (request.object.digest(), request.key("code"));
        let mut entry: Entry = load(cache.get(key)).unwrap_or_default();
        if (entry.object, entry.stock) != (object, stock.digest()) {
            entry = Entry { object, stock: stock.digest(), stencils: entry.stencils, ..Entry::default() };
        }
        let lacking = |entry: &Entry| -> Vec<u32> {
            request.outlines.iter().copied().filter(|&outline| entry.place(outline).is_none()).collect()
        };
        let mut missing = lacking(&entry);
        if request.editable.is_none() && !missing.is_empty() {
            entry = load(cache.fetch(|| request.shared_key(), key)).unwrap_or(entry);
            missing = lacking(&entry);
        }
        if !missing.is_empty() && !stock.outlines.is_empty() {
            let stocked: Map<Digest, u32> = stock.outlines.iter().copied().zip(0..).collect();
            let mut digest = request.object.function_digests();
            let found = missing.iter().filter_map(|&outline| Some((outline, 0, *stocked.get(&digest(outline))?)));
            entry.places.extend(found);
            entry.places.sort_unstable();
            missing = lacking(&entry);
        }
        let replaces_stock = request.editable.is_some()
            && missing.len() * STOCK_TOLERANCE > request.outlines.len().max(stock.outlines.len());
        if replaces_stock {
            missing.clone_from(&request.outlines);
        }
        let missing: Vec<_> = missing.into_iter().map(|outline| (outline, shape(&request.object, outline))).collect();
        let files = if missing.is_empty() { Vec::new() } else { request.object.file_symbols() };
        Job { request, entry, stock, files, missing, replaces_stock }
    }

    fn stencils(&self) -> impl Iterator<Item = (Digest, &'static [u8])> {
        self.stock.stencils.iter().chain(&self.entry.stencils).copied()
    }

    /// Adds the missing functions as a new batch, and returns the entry and the stock's code as the cache has them.
    fn extend(&self, cache: &Cache, stencils: &Map<Digest, &[u8]>) -> Result<(Entry<'static>, &'static [u8]), String> {
        let (request, object) = (self.request, &self.request.object);
        let atoms = parallel_map(&self.missing, |(outline, shape)| {
            gantry_cranelift::instantiate(stencils[shape], object.unpack_atom(*outline, &self.files))
        });
        let batch = gantry_object::pack(&atoms.into_iter().collect::<Result<Vec<_>, _>>()?);
        let places_in =
            |batch: usize| self.missing.iter().zip(0..).map(move |(&(outline, _), atom)| (outline, batch as u32, atom));
        let (mut entry, mut stocked) = (Entry { object: object.digest(), ..Entry::default() }, self.stock.code);
        if self.replaces_stock {
            // Another program may reach the other functions that the package still has.
            let outlines = (0..).zip(object.atoms()).filter(|(_, atom)| atom.class() == Class::Outline);
            let stencils = pick(outlines.map(|(outline, _)| shape(object, outline)), stencils);
            let outlines = request.outlines.iter().copied().map(object.function_digests()).collect();
            let size = batch.len() + size_of_stencils(&stencils) + 16 * request.outlines.len();
            let stored = store(cache, request.key("stock"), &Stock { code: &batch, outlines, stencils }, size);
            cache.share(|| request.shared_key(), stored);
            let stock: Stock = load(Some(stored)).ok_or(DAMAGED)?;
            (entry.stock, entry.places, stocked) = (stock.digest(), places_in(0).collect(), stock.code);
        } else {
            entry.stock = self.entry.stock;
            entry.batches = self.entry.batches.iter().copied().chain([&batch[..]]).collect();
            entry.places = self.entry.places.iter().copied().chain(places_in(entry.batches.len())).collect();
            entry.places.sort_unstable();
            let recent = entry.places.iter().filter(|&&(_, batch, _)| request.editable.is_some() && batch != 0);
            entry.stencils = pick(recent.map(|&(outline, ..)| shape(object, outline)), stencils);
        }
        let size = entry.batches.iter().map(|batch| batch.len()).sum::<usize>() + size_of_stencils(&entry.stencils);
        let stored = store(cache, request.key("code"), &entry, size + 12 * entry.places.len());
        if request.editable.is_none() {
            cache.share(|| request.shared_key(), stored);
        }
        Ok((load(Some(stored)).ok_or(DAMAGED)?, stocked))
    }
}

/// Those of these shapes that are known, each once.
fn pick<'s>(shapes: impl Iterator<Item = Digest>, stencils: &Map<Digest, &'s [u8]>) -> Vec<(Digest, &'s [u8])> {
    let mut seen = Set::default();
    shapes.filter(|&shape| seen.insert(shape)).filter_map(|shape| Some((shape, *stencils.get(&shape)?))).collect()
}

fn size_of_stencils(stencils: &[(Digest, &[u8])]) -> usize {
    stencils.iter().map(|stencil| stencil.1.len() + 32).sum()
}

pub(crate) fn generate(cache: &Cache, requests: &[Request]) -> Result<(Generated<'static>, Counts), String> {
    let jobs: Vec<Job> = requests.iter().map(|request| Job::open(cache, request)).collect();
    let incomplete = || jobs.iter().filter(|job| !job.missing.is_empty());
    let mut stencils: Map<Digest, &[u8]> = incomplete().flat_map(|job| job.stencils()).collect();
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
        let (entry, stocked) = match job.missing.is_empty() {
            true => (&job.entry, job.stock.code),
            false => extended.next().expect("one for each").as_ref().map(|(entry, stocked)| (entry, *stocked))?,
        };
        let mut numbers = vec![None; entry.batches.len() + 1];
        for &outline in &job.request.outlines {
            let (batch, atom) = entry.place(outline).ok_or(DAMAGED)?;
            if numbers[batch as usize].is_none() {
                let bytes = batch.checked_sub(1).map_or(stocked, |index| entry.batches[index as usize]);
                numbers[batch as usize] = Some(generated.objects.len() as u32);
                generated.objects.push(Packed::new(bytes).ok_or(DAMAGED)?);
            }
            generated.atoms.extend(numbers[batch as usize].map(|object| (object, atom)));
        }
    }
    let missing = jobs.iter().map(|job| job.missing.len()).sum();
    let counts = Counts { reached: generated.atoms.len(), missing, generated: new.len() };
    Ok((generated, counts))
}
