//! Generates machine code for the functions that a link reaches, and keeps it.
//!
//! Each object has one *ledger* in the cache, which grows as programs reach more of it. For a package that is being
//! edited the ledger goes by the package instead, and has a *stock* beside it: the code and the stencils of an earlier
//! version. A function that is unchanged since then takes its code from there, and one that has only kept its shape
//! takes its stencil. What is newer passes from ledger to ledger, and the stock is replaced when it no longer serves most
//! functions.

use gantry_base::{Digest, Map, Position, Set, Symbol, blame, parallel_map};
use gantry_cache::Cache;
use gantry_link::Generated;
use gantry_lir::{Deferred, Fault};
use gantry_object::{Atom, AtomKind, Class, Packed, anchor};
use serde::{Deserialize, Serialize};

/// The stock is replaced when more than one function in this many needs other code.
const STOCK_TOLERANCE: usize = 4;
const DAMAGED: &str = "the cached code is damaged";

/// By the digest of the shape.
type Stencils<'a> = Map<Digest, &'a [u8]>;

pub(crate) struct Generator<'a> {
    pub backend: &'a dyn Deferred,
    pub cache: &'a Cache,
    pub anchor_base: &'a (dyn Fn(&str) -> Option<u32> + Sync),
}

/// What a link wants of one object.
pub(crate) struct Request<'a> {
    pub object: Packed<'a>,
    /// Names the package, if it is one that may be edited.
    pub editable: Option<Digest>,
    /// Two processors may have the same outlines.
    pub architecture: gantry_contract::Architecture,
    /// By their indices in the object.
    pub outlines: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    pub reached: usize,
    /// Those that had no code.
    pub missing: usize,
    /// The shapes that had no stencil.
    pub generated: usize,
}

/// The code that an object has so far.
#[derive(Default, Serialize, Deserialize)]
struct Ledger<'a> {
    object: Digest,
    /// Of the stock's code, which is batch 0.
    stock: Digest,
    /// Each link that needed more has added one packed object. They count from 1.
    #[serde(borrow)]
    batches: Vec<&'a [u8]>,
    /// For a package that is being edited, the digest of each outline in each of those.
    outlines: Vec<Vec<Digest>>,
    /// Sorted.
    places: Vec<Place>,
    /// Those that the stock lacks, by the digest of the shape.
    #[serde(borrow)]
    stencils: Vec<(Digest, &'a [u8])>,
}

/// Where the code of an outline is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Place {
    outline: u32,
    batch: u32,
    atom: u32,
}

const STOCK_BATCH: u32 = 0;

#[derive(Default, Serialize, Deserialize)]
struct Stock<'a> {
    /// A packed object.
    code: &'a [u8],
    /// For each of its atoms, the digest of the outline.
    outlines: Vec<Digest>,
    #[serde(borrow)]
    stencils: Vec<(Digest, &'a [u8])>,
}

/// An outline that has no code yet.
#[derive(Clone, Copy)]
struct Missing {
    outline: u32,
    shape: Digest,
}

struct Job<'a> {
    request: &'a Request<'a>,
    ledger: Ledger<'static>,
    stock: Stock<'static>,
    files: Vec<Symbol>,
    missing: Vec<Missing>,
    replaces_stock: bool,
}

/// A ledger that has all that was asked for, with the code of its stock.
struct Complete {
    ledger: Ledger<'static>,
    stocked: &'static [u8],
}

impl Request<'_> {
    /// What a cache program knows a ledger or a stock by that has all these functions.
    fn shared_key(&self) -> Digest {
        let compiler = gantry_cache::compiler_identity();
        Digest::of(&(
            "code",
            compiler,
            self.architecture,
            self.editable.is_some(),
            self.object.digest(),
            &self.outlines,
        ))
    }

    fn key(&self, kind: &str) -> Digest {
        let owner = self.editable.unwrap_or(self.object.digest());
        Digest::of(&(kind, gantry_cache::compiler_identity(), self.architecture, owner))
    }

    fn shape(&self, outline: u32) -> Digest {
        let bytes = self.object.bytes(&self.object.atoms()[outline as usize]);
        Digest::quick(bytes)
    }

    fn lacking_in(&self, ledger: &Ledger) -> Vec<u32> {
        self.outlines.iter().copied().filter(|&outline| ledger.place(outline).is_none()).collect()
    }
}

impl<'a> Ledger<'a> {
    /// Starts the ledger of another version of the object, in which these outlines have these digests.
    fn follow(self, object: Digest, stock: &Stock, wanted: &[(u32, Digest)]) -> Ledger<'a> {
        let mut next = Ledger { object, stock: stock.digest(), stencils: self.stencils, ..Ledger::default() };
        let by_digest: Map<Digest, u32> = wanted.iter().map(|&(outline, digest)| (digest, outline)).collect();
        for (batch, digests) in self.batches.into_iter().zip(self.outlines) {
            let number = next.batches.len() as u32 + 1;
            let place = |(digest, atom)| Some(Place { outline: *by_digest.get(digest)?, batch: number, atom });
            let places = Vec::from_iter(digests.iter().zip(0..).filter_map(place));
            // A batch is written again with each ledger, however little of it serves.
            if places.len() * STOCK_TOLERANCE >= digests.len() {
                next.add_places(places.into_iter());
                next.batches.push(batch);
                next.outlines.push(digests);
            }
        }
        next
    }

    fn place(&self, outline: u32) -> Option<Place> {
        let index = self.places.binary_search_by_key(&outline, |place| place.outline).ok()?;
        Some(self.places[index])
    }

    fn add_places(&mut self, places: impl Iterator<Item = Place>) {
        self.places.extend(places);
        self.places.sort_unstable();
    }

    fn size(&self) -> usize {
        let code: usize = self.batches.iter().map(|batch| batch.len()).sum();
        let outlines: usize = self.outlines.iter().map(|digests| size_of_val(&digests[..])).sum();
        code + outlines + size_of_stencils(&self.stencils) + size_of_val(&self.places[..])
    }
}

impl Stock<'_> {
    fn digest(&self) -> Digest {
        Packed::new(self.code).map(|code| code.digest()).unwrap_or_default()
    }

    /// Those of these outlines that are unchanged since the stock was made.
    fn places_of(&self, outlines: &[(u32, Digest)]) -> Vec<Place> {
        let atoms: Map<Digest, u32> = self.outlines.iter().copied().zip(0..).collect();
        let place = |&(outline, digest)| Some(Place { outline, batch: STOCK_BATCH, atom: *atoms.get(&digest)? });
        outlines.iter().filter_map(place).collect()
    }
}

fn load<T: Deserialize<'static>>(entry: Option<[&'static [u8]; 1]>) -> Option<T> {
    postcard::from_bytes(entry?[0]).ok()
}

/// `size` is about that of the encoding.
fn store(cache: &Cache, key: Digest, value: &impl Serialize, size: usize) -> [&'static [u8]; 1] {
    let bytes = postcard::to_extend(value, Vec::with_capacity(size * 9 / 8)).expect("code can be encoded");
    cache.put_or_keep(key, [&bytes])
}

/// Those of these shapes that are known, each once.
fn pick<'s>(shapes: impl Iterator<Item = Digest>, stencils: &Stencils<'s>) -> Vec<(Digest, &'s [u8])> {
    let mut seen = Set::default();
    shapes.filter(|&shape| seen.insert(shape)).filter_map(|shape| Some((shape, *stencils.get(&shape)?))).collect()
}

fn size_of_stencils(stencils: &[(Digest, &[u8])]) -> usize {
    stencils.iter().map(|stencil| stencil.1.len() + 32).sum()
}

impl<'a> Job<'a> {
    fn open(cache: &Cache, request: &'a Request<'a>) -> Job<'a> {
        let stock = request.editable.and_then(|_| load(cache.get(request.key("stock"))));
        let job = Job::with_stock(cache, request, stock.unwrap_or_default());
        if job.replaces_stock
            && let Some(shared) = load(cache.fetch(|| request.shared_key(), request.key("stock")))
        {
            return Job::with_stock(cache, request, shared);
        }
        job
    }

    fn with_stock(cache: &Cache, request: &'a Request<'a>, stock: Stock<'static>) -> Job<'a> {
        let key = request.key("code");
        let object = request.object.digest();
        let mut ledger: Ledger = load(cache.get(key)).unwrap_or_default();
        let is_current = ledger.object == object && ledger.stock == stock.digest();
        let mut lacking = if is_current { request.lacking_in(&ledger) } else { request.outlines.clone() };
        if request.editable.is_some() && !lacking.is_empty() {
            let mut digest = request.object.function_digests();
            let wanted = Vec::from_iter(lacking.iter().map(|&outline| (outline, digest(outline))));
            if !is_current {
                ledger = ledger.follow(object, &stock, &wanted);
            }
            let stocked = stock.places_of(&wanted).into_iter().filter(|place| ledger.place(place.outline).is_none());
            ledger.add_places(Vec::from_iter(stocked).into_iter());
        } else if !lacking.is_empty() {
            ledger = load(cache.fetch(|| request.shared_key(), key)).unwrap_or(ledger);
        }
        lacking = request.lacking_in(&ledger);
        let functions = request.outlines.len().max(stock.outlines.len());
        let unstocked = lacking.len() + ledger.places.iter().filter(|place| place.batch != STOCK_BATCH).count();
        let replaces_stock =
            request.editable.is_some() && !lacking.is_empty() && unstocked * STOCK_TOLERANCE > functions;
        let outlines = if replaces_stock { &request.outlines } else { &lacking };
        let missing: Vec<_> =
            outlines.iter().map(|&outline| Missing { outline, shape: request.shape(outline) }).collect();
        let files = if missing.is_empty() { Vec::new() } else { request.object.file_symbols() };
        Job { request, ledger, stock, files, missing, replaces_stock }
    }

    fn stencils(&self) -> impl Iterator<Item = (Digest, &'static [u8])> {
        self.stock.stencils.iter().chain(&self.ledger.stencils).copied()
    }

    fn outline(&self, missing: Missing) -> Atom {
        self.request.object.unpack_atom(missing.outline, &self.files)
    }

    /// Where the missing functions are, once they are this batch.
    fn places_in(&self, batch: u32) -> impl Iterator<Item = Place> {
        self.missing.iter().zip(0..).map(move |(missing, atom)| Place { outline: missing.outline, batch, atom })
    }

    /// Stores the batch as the new stock.
    fn restock(&self, cache: &Cache, batch: &[u8], stencils: &Stencils) -> Result<Stock<'static>, String> {
        let request = self.request;
        let atoms = (0..).zip(request.object.atoms());
        let shapes = atoms.filter(|(_, atom)| atom.class() == Class::Outline).map(|(index, _)| request.shape(index));
        let stencils = pick(shapes, stencils);
        let outlines = request.outlines.iter().copied().map(request.object.function_digests()).collect();
        let size = batch.len() + size_of_stencils(&stencils) + size_of::<Digest>() * request.outlines.len();
        let stored = store(cache, request.key("stock"), &Stock { code: batch, outlines, stencils }, size);
        cache.share(|| request.shared_key(), stored);
        Ok(load(Some(stored)).ok_or(DAMAGED)?)
    }

    /// Stores the batch, which has the missing functions.
    fn extend(&self, cache: &Cache, batch: &[u8], stencils: &Stencils) -> Result<Complete, String> {
        let request = self.request;
        let mut ledger = Ledger { object: request.object.digest(), ..Ledger::default() };
        let mut stocked = self.stock.code;
        if self.replaces_stock {
            let stock = self.restock(cache, batch, stencils)?;
            ledger.stock = stock.digest();
            ledger.places = self.places_in(STOCK_BATCH).collect();
            stocked = stock.code;
        } else {
            ledger.stock = self.ledger.stock;
            ledger.batches = self.ledger.batches.iter().copied().chain([batch]).collect();
            ledger.add_places(self.ledger.places.iter().copied().chain(self.places_in(ledger.batches.len() as u32)));
            if request.editable.is_some() {
                let added = self.missing.iter().map(|missing| missing.outline).map(request.object.function_digests());
                ledger.outlines = self.ledger.outlines.iter().cloned().chain([added.collect()]).collect();
                let recent = ledger.places.iter().filter(|place| place.batch != STOCK_BATCH);
                ledger.stencils = pick(recent.map(|place| request.shape(place.outline)), stencils);
            }
        }
        let stored = store(cache, request.key("code"), &ledger, ledger.size());
        if request.editable.is_none() {
            cache.share(|| request.shared_key(), stored);
        }
        Ok(Complete { ledger: load(Some(stored)).ok_or(DAMAGED)?, stocked })
    }
}

impl Generator<'_> {
    pub fn generate(&self, requests: &[Request]) -> Result<(Generated<'static>, Counts), String> {
        let jobs: Vec<Job> = requests.iter().map(|request| Job::open(self.cache, request)).collect();
        let incomplete: Vec<&Job> = jobs.iter().filter(|job| !job.missing.is_empty()).collect();
        let mut stencils: Stencils = incomplete.iter().flat_map(|job| job.stencils()).collect();
        let new = self.new_stencils(&incomplete, &stencils).map_err(|fault| fault.to_string())?;
        stencils.extend(new.iter().map(|(shape, stencil)| (*shape, &stencil[..])));
        let mut completed = parallel_map(&incomplete, |job| self.complete(job, &stencils)).into_iter();

        let mut generated = Generated::default();
        for job in &jobs {
            if job.missing.is_empty() {
                gather(job.request, &job.ledger, job.stock.code, &mut generated)?;
            } else {
                let Complete { ledger, stocked } = completed.next().expect("one for each")?;
                gather(job.request, &ledger, stocked, &mut generated)?;
            }
        }
        let missing = jobs.iter().map(|job| job.missing.len()).sum();
        let counts = Counts { reached: generated.atoms.len(), missing, generated: new.len() };
        Ok((generated, counts))
    }

    fn new_stencils(&self, jobs: &[&Job], known: &Stencils) -> Result<Vec<(Digest, Vec<u8>)>, Fault> {
        let mut seen = Set::default();
        let mut wanted = Vec::new();
        for &job in jobs {
            let new =
                job.missing.iter().filter(|missing| !known.contains_key(&missing.shape) && seen.insert(missing.shape));
            wanted.extend(new.map(|&missing| (job, missing)));
        }
        // The largest first, so that the threads end together.
        wanted
            .sort_by_key(|(job, missing)| std::cmp::Reverse(job.request.object.atoms()[missing.outline as usize].size));
        let made = parallel_map(&wanted, |&(job, missing)| {
            let outline = job.outline(missing);
            let stencil = blame::within(outline.name, self.position_of(&outline), || self.backend.stencil(&outline))?;
            Ok((missing.shape, stencil))
        });
        made.into_iter().collect()
    }

    fn position_of(&self, outline: &Atom) -> Position {
        let AtomKind::Outline(info) = &outline.kind else { return Position::default() };
        let position = info.frames.first().map(|frame| frame.position()).unwrap_or_default();
        match (self.anchor_base)(&position.file) {
            Some(base) => anchor::resolve(position, base),
            None => position,
        }
    }

    fn complete(&self, job: &Job, stencils: &Stencils) -> Result<Complete, String> {
        let instantiate = |&missing: &Missing| self.backend.instantiate(stencils[&missing.shape], job.outline(missing));
        let atoms: Result<Vec<Atom>, Fault> = parallel_map(&job.missing, instantiate).into_iter().collect();
        job.extend(self.cache, &gantry_object::pack(&atoms.map_err(|fault| fault.to_string())?), stencils)
    }
}

/// Adds the code of the request's outlines.
fn gather(
    request: &Request,
    ledger: &Ledger<'static>,
    stocked: &'static [u8],
    generated: &mut Generated<'static>,
) -> Result<(), String> {
    // The index of each batch among the generated objects, once it is one.
    let mut objects = vec![None; ledger.batches.len() + 1];
    for &outline in &request.outlines {
        let Place { batch, atom, .. } = ledger.place(outline).ok_or(DAMAGED)?;
        let object = match objects[batch as usize] {
            Some(object) => object,
            None => {
                let bytes = if batch == STOCK_BATCH { stocked } else { ledger.batches[batch as usize - 1] };
                generated.objects.push(Packed::new(bytes).ok_or(DAMAGED)?);
                *objects[batch as usize].insert(generated.objects.len() as u32 - 1)
            }
        };
        generated.atoms.push((object, atom));
    }
    Ok(())
}
