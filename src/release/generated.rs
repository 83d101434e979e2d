//! ThinLTO's generated code: kept for each module, shared with other machines, and offered to lld as its cache.
//!
//! lld names an object by a digest of all that decided it, so one that does not fit the link is merely not used. It
//! does not say which it used, and the frame maps are in those. So an object's file symbol is its *label*: at first
//! that of its package, and once it is stored, a part of its name. The labels are in what lld writes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gantry_base::{Digest, Set, Symbol, parallel_map};
use gantry_cache::Cache;
use gantry_link::Error;
use object::{Object, ObjectSymbol, SymbolKind};
use tempfile::TempDir;

use crate::failure;
use crate::modules::Module;

const PREFIX: &str = "llvmcache-";
const LABEL_LENGTH: usize = 32;
/// LLVM takes a `%` in the path for a random digit, so lld gets a link of this name.
const LINK: &str = "cache";
const NO_PRUNING: &str = "prune_after=0s:cache_size=0%:cache_size_files=0";

pub struct Generated<'a> {
    cache: &'a Cache,
    modules: &'a [Module],
    main: Symbol,
    /// What this link may use, and what it generates.
    offered: TempDir,
}

/// The mark at its end keeps a short symbol from sharing its bytes in the table of names.
pub fn label_of_package(path: Symbol) -> String {
    format!("{}!", Digest::of(&path.as_str()))
}

/// `None` if it is not the name of an object.
fn label_of_name(name: &str) -> Option<&str> {
    name.strip_prefix(PREFIX).filter(|digest| digest.bytes().all(|byte| byte.is_ascii_hexdigit()))?.get(..LABEL_LENGTH)
}

/// There are none in a file that is cut short, since its table of sections comes last.
fn labels(file: &[u8]) -> Vec<&[u8]> {
    let Ok(file) = object::File::parse(file) else { return Vec::new() };
    let files = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::File);
    files.filter_map(|symbol| symbol.name_bytes().ok()?.get(..LABEL_LENGTH)).collect()
}

fn names(directory: &Path) -> impl Iterator<Item = String> + use<> {
    let files = fs::read_dir(directory).into_iter().flatten().flatten();
    files.filter_map(|file| file.file_name().into_string().ok()).filter(|name| label_of_name(name).is_some())
}

fn shared_key(name: &str) -> Digest {
    Digest::of(&("generated code", name))
}

impl<'a> Generated<'a> {
    /// For a link that runs in this directory.
    pub fn new(cache: &'a Cache, modules: &'a [Module], main: Symbol, directory: &Path) -> io::Result<Self> {
        let root = std::path::absolute(cache.root().join(gantry_cache::THIN_LTO))?;
        let in_cache = fs::create_dir_all(&root).and_then(|()| tempfile::tempdir_in(&root));
        let offered = in_cache.or_else(|_| tempfile::tempdir())?;
        std::os::unix::fs::symlink(&offered, directory.join(LINK))?;
        Ok(Generated { cache, modules, main, offered })
    }

    pub fn arguments() -> [String; 2] {
        [format!("--thinlto-cache-dir={LINK}/"), format!("--thinlto-cache-policy={NO_PRUNING}")]
    }

    fn store_of(&self, module: &Module) -> PathBuf {
        self.cache.root().join(gantry_cache::THIN_LTO).join(module.key.to_string())
    }

    /// Under these keys a cache program has the name of the module's code: in this program, and in the latest of any.
    fn hints(&self, module: &Module) -> [Digest; 2] {
        [self.main.as_str(), ""].map(|program| Digest::of(&("name of generated code", module.key, program)))
    }

    /// Offers what is stored or shared. Returns the names of each module's objects.
    pub fn offer_known(&self) -> Vec<Vec<String>> {
        parallel_map(self.modules, |module| {
            let store = self.store_of(module);
            let link = |name: &String| {
                let (stored, offered) = (store.join(name), self.offered.path().join(name));
                fs::hard_link(&stored, &offered).or_else(|_| fs::copy(&stored, &offered).map(drop)).is_ok()
            };
            let mut offered = Vec::from_iter(names(&store).filter(link));
            if offered.is_empty() {
                offered.extend(self.hints(module).iter().find_map(|&hint| self.fetch(module, hint)));
            }
            offered
        })
    }

    fn fetch(&self, module: &Module, hint: Digest) -> Option<String> {
        let name =
            String::from_utf8(self.cache.fetch_bytes(hint)?).ok().filter(|name| label_of_name(name).is_some())?;
        self.store(module, &name, &self.cache.fetch_bytes(shared_key(&name))?).ok().map(|()| name)
    }

    fn store(&self, module: &Module, name: &str, object: &[u8]) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.offered)?;
        file.write_all(object)?;
        let (offered, store) = (self.offered.path().join(name), self.store_of(module));
        file.persist(&offered)?;
        // A cache that cannot be written costs only time.
        if fs::create_dir_all(&store).and_then(|()| fs::hard_link(&offered, store.join(name))).is_ok() {
            self.cache.account(object.len() as u64);
        }
        Ok(())
    }

    /// Labels, stores and shares an object that lld has just generated.
    pub fn adopt(&self, name: &str, object: &mut [u8]) -> io::Result<()> {
        let found = labels(object).first().zip(label_of_name(name)).and_then(|(&label, new_label)| {
            let module = self.modules.iter().find(|module| module.label.as_bytes().starts_with(label))?;
            Some((module, label.as_ptr().addr() - object.as_ptr().addr(), new_label))
        });
        let (module, start, label) = found.ok_or_else(|| io::Error::other(format!("{name} is of no module")))?;
        object[start..][..LABEL_LENGTH].copy_from_slice(label.as_bytes());
        self.cache.share(|| shared_key(name), [object]);
        self.hints(module).into_iter().for_each(|hint| self.cache.share(|| hint, [name.as_bytes()]));
        self.store(module, name, object)
    }

    /// The names of all objects that lld would find now.
    pub fn offered(&self) -> Set<String> {
        names(self.offered.path()).collect()
    }

    pub fn open(&self, name: &str) -> io::Result<&'static [u8]> {
        gantry_cache::map(&File::open(self.offered.path().join(name))?)
    }

    /// Adopts what lld has generated beyond what was `offered`. Returns the name of each module's object, in no order.
    pub fn settle(&self, linked: &[u8], offered: &Set<String>) -> Result<Vec<String>, Error> {
        let used: Set<&[u8]> = labels(linked).into_iter().collect();
        let is_used = |name: &str| label_of_name(name).is_some_and(|label| used.contains(label.as_bytes()));
        let wanted = Vec::from_iter(names(self.offered.path()).filter(|name| is_used(name) || !offered.contains(name)));
        let keep = |name: &String| {
            let path = self.offered.path().join(name);
            if !offered.contains(name) {
                return self.adopt(name, &mut fs::read(path)?);
            }
            // The cache is trimmed by this time.
            let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
            Ok(())
        };
        parallel_map(&wanted, keep).into_iter().collect::<io::Result<()>>()?;
        if wanted.len() != self.modules.len() {
            return Err(failure(format!("lld has {} objects for {} modules", wanted.len(), self.modules.len())));
        }
        Ok(wanted)
    }
}
