//! Fills the module cache from proxies, without `go`. Nothing is written before it has passed every check.

use std::sync::Mutex;

use crate::archive::{Archive, MAX_GO_MOD, MAX_ZIP};
use crate::error::Fault;
use crate::proxy::{self, resource};
use crate::store::Store;
use crate::sums::{Part, Sums, hash_go_mod};
use crate::supply::Item;
use crate::{GoEnv, ModuleVersion};

/// Downloads wait on the network, so this does not go by the number of cores.
const MOST_AT_ONCE: usize = 8;

pub(crate) struct Downloader<'a> {
    pub env: &'a GoEnv,
    pub store: &'a Store,
    pub sums: &'a Sums,
}

impl Downloader<'_> {
    /// Downloads side by side those items that the cache lacks, and returns the failures.
    pub fn download_all(&self, mut items: Vec<Item>) -> Vec<(Item, Fault)> {
        items.sort();
        items.dedup();
        let workers = items.len().min(MOST_AT_ONCE);
        let queue = Mutex::new(items.into_iter());
        let work = || {
            let taken = std::iter::from_fn(|| queue.lock().ok()?.next());
            taken.filter_map(|item| self.download(&item.0, item.1).err().map(|fault| (item, fault))).collect::<Vec<_>>()
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..workers).map(|_| scope.spawn(work)).collect();
            let outcomes = threads.into_iter().map(|thread| thread.join());
            outcomes.flat_map(|outcome| outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
        })
    }

    pub fn download(&self, module: &ModuleVersion, part: Part) -> Result<(), Fault> {
        self.store.check(module)?;
        match part {
            Part::GoMod if self.store.read(module, "mod").is_none() => self.download_go_mod(module),
            Part::Zip if self.store.unpacked_hash(module).is_none() => self.download_zip(module),
            _ => Ok(()),
        }
    }

    fn get(&self, module: &ModuleVersion, extension: &str, limit: u64) -> Result<Vec<u8>, Fault> {
        let resource = resource(&module.version, extension);
        let answer = proxy::first_answer(self.env, |proxy| proxy.get(&module.path, &resource, limit));
        answer.map_err(|failure| failure.into_fault(module))
    }

    fn download_go_mod(&self, module: &ModuleVersion) -> Result<(), Fault> {
        let contents = self.get(module, "mod", MAX_GO_MOD)?;
        self.sums.verify(module, Part::GoMod, &hash_go_mod(&contents))?;
        Ok(self.store.write(module, "mod", &contents)?)
    }

    fn download_zip(&self, module: &ModuleVersion) -> Result<(), Fault> {
        let zip = match self.store.read(module, "zip") {
            Some(zip) => zip,
            None => {
                gantry_base::say(format_args!("downloading {} {}", module.path, module.version));
                self.get(module, "zip", MAX_ZIP)?
            }
        };
        let archive = Archive::read(module, &zip)?;
        let hash = archive.hash();
        self.sums.verify(module, Part::Zip, &hash)?;
        self.store.install(module, &zip, &archive, &hash)?;
        // The build does without the `info` file. `go list -m` needs it to work offline.
        if self.store.read(module, "info").is_none()
            && let Ok(info) = self.get(module, "info", MAX_GO_MOD)
            && proxy::version_in(&info).as_ref() == Some(&module.version)
        {
            self.store.write(module, "info", &info)?;
        }
        Ok(())
    }
}
