//! One base for many programs, such as the tests of a module, which have most of their packages in common.
//!
//! Each program is a copy of the base with an overlay. What it does not reach stays in the copy, and no table of the
//! runtime lists it. So the result behaves as that of a full link, but is not for users to keep.

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use gantry_base::{Digest, Set};
use gantry_contract::symbol::MAIN;
use gantry_object::{Atom, AtomKind, Linkage, NameKey, Packed, pack};
use memmap2::Mmap;

use crate::base::Base;
use crate::layout::Section;
use crate::output::Stamp;
use crate::overlay::{Overlaid, lay_over};
use crate::spare::{self, Spare};
use crate::state::State;
use crate::{Change, Error, Generated, ObjectId, Objects, Program, Reason, full};

const IMAGE: &str = "image";

pub struct SharedBase {
    image: File,
    base: Mmap,
    /// Encoded, since each link changes its own.
    history: Vec<u8>,
    /// The bytes of code that the base holds.
    pub code_size: u64,
    /// Copies that have been run. To use one again saves copying all but what its overlay wrote.
    spares: Mutex<Vec<(Spare, PathBuf)>>,
    spare_directory: PathBuf,
}

/// A program that was linked over a shared base.
pub struct Borrowed {
    /// For each object that the base lacks, its index in the program and the bytes of code that were placed.
    pub added: Vec<(u32, u64)>,
    stamp: Option<Stamp>,
    written: Vec<Range<u64>>,
}

/// Objects without a package `main`, and one more that stands in for it.
struct WithoutMain<'a>(&'a dyn Objects, usize, Packed<'a>);

impl Objects for WithoutMain<'_> {
    fn list(&self) -> Vec<ObjectId> {
        let stand_in =
            ObjectId { digest: self.2.digest(), contents: self.2.digest(), package: 0, change: Change::Replaced };
        self.0.list().into_iter().chain([stand_in]).collect()
    }

    fn open(&self, object: usize) -> Result<Packed<'_>, Error> {
        if object == self.1 { Ok(self.2) } else { self.0.open(object) }
    }

    fn withdrawn(&self, object: usize) -> Result<&[NameKey], Error> {
        if object == self.1 { Ok(&[]) } else { self.0.withdrawn(object) }
    }

    fn generate(&self, outlines: &[(u32, u32)]) -> Result<Generated<'_>, Error> {
        self.0.generate(outlines)
    }

    fn anchor_base(&self, anchor: &str) -> Option<u32> {
        self.0.anchor_base(anchor)
    }
}

impl SharedBase {
    /// The one that was last made in this directory. Copies wait in `spare_directory`, which the caller clears away.
    pub fn open(directory: &Path, spare_directory: &Path) -> Option<SharedBase> {
        let mut state = State::lock(directory).ok()?;
        let latest = state.latest()?;
        let history = latest.history?;
        let (image, base) = (latest.output.open(&directory.join(IMAGE)).ok()?, history.base.open(&state.base).ok()?);
        Some(SharedBase {
            image,
            // SAFETY: the file is replaced by renaming, and never changed in place.
            base: unsafe { Mmap::map(&base) }.ok()?,
            history: postcard::to_stdvec(&history).ok()?,
            code_size: history.image.sections[Section::Text as usize].base,
            spares: Mutex::default(),
            spare_directory: spare_directory.into(),
        })
    }

    /// Links what `users` refer to of a program that lacks its package `main`. Returns how many bytes that stores.
    pub fn make(program: &Program, users: &[Packed], directory: &Path) -> Result<u64, Error> {
        let (bytes, relocs, kind) = (Vec::new(), Vec::new(), AtomKind::Constant);
        let main =
            pack(&[Atom { name: MAIN.into(), linkage: Linkage::Unique, align: 16, size: 16, bytes, relocs, kind }]);
        let main = Packed::new(&main).expect("what was just packed can be read");
        let objects = &WithoutMain(program.objects, program.objects.list().len(), main);
        let undefined = users.iter().flat_map(|user| {
            let targets = user.atoms().iter().flat_map(|atom| user.relocs(atom)).map(|reloc| reloc.target as usize);
            targets.filter(|&symbol| symbol >= user.atoms().len()).map(|symbol| user.keys()[symbol])
        });
        let wanted = Vec::from_iter(undefined.collect::<Set<NameKey>>());
        let (state, image) = (State::lock(directory)?, directory.join(IMAGE));
        Ok(full::link(&Program { objects, ..*program }, &image, Some(&state), &wanted)? + image.metadata()?.len())
    }

    /// `bystanders` are the digests of objects that the program lacks, and that depend on none which it has in another
    /// version. The program may use their mergeable atoms.
    pub fn link(&self, program: &Program, bystanders: &Set<Digest>, output: &Path) -> Result<Borrowed, Reason> {
        let base = Base::read(&self.base).ok_or(Reason::NoBase)?;
        let history = postcard::from_bytes(&self.history).map_err(|_| Reason::NoBase)?;
        let copy = || {
            let spare = self.spares.lock().expect("no holder panics").pop();
            spare::copy_beside(&self.image, output, spare.as_ref().map(|(spare, path)| (spare, path.as_path())))
        };
        let Overlaid { draft, added, .. } = lay_over(program, &base, history, Some(bystanders), copy)?;
        let installed = draft.install(output)?;
        Ok(Borrowed { added, stamp: installed.stamp, written: installed.written })
    }

    /// Takes the executable at `output` away, once it has been run.
    pub fn take_back(&self, borrowed: Borrowed, output: &Path) {
        let rename = |path: &Path| std::fs::rename(output, path);
        let Ok(moved) = tempfile::Builder::new().disable_cleanup(true).make_in(&self.spare_directory, rename) else {
            return;
        };
        let spare = borrowed.stamp.and_then(|stamp| Spare::at(moved.path(), stamp, borrowed.written));
        match spare {
            Some(spare) => self.spares.lock().expect("no holder panics").push((spare, moved.path().into())),
            None => drop(std::fs::remove_file(moved.path())),
        }
    }
}
