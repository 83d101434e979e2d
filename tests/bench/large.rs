//! A day's steps in a large real project: a Git checkout of nats-server, whose `server` package has 3,900 functions.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::edits::{Edit, Further};
use crate::tool::{Cost, Result, Tool, run};
use crate::{Bench, workload};

pub const MODULE: &str = "github.com/nats-io/nats-server/v2";
const TESTED_PACKAGES: usize = 20;

const fn edit(file: &'static str, function: &'static str) -> Edit {
    Edit { name: "", workload: "", file, function, further: Further::Nothing }
}

const IN_SERVER: Edit = edit("server/server.go", "func PrintServerAndExit(");
const NEW_METHOD: Edit = Edit { further: Further::Append("func (*Server) added#() {}"), ..IN_SERVER };
const NEW_FIELD: Edit = Edit { further: Further::Insert("type Server struct", "\tadded# int"), ..IN_SERVER };
const IN_MAIN: Edit = edit("main.go", "func main(");

/// One compiler's copy, with a cache that starts empty.
struct Checkout {
    tool: Tool,
    root: PathBuf,
    caches: PathBuf,
}

impl Checkout {
    fn new(tool: &Tool, directory: &Path, flags: &str) -> Result<Checkout> {
        let pinned = Path::new(env!("CARGO_MANIFEST_DIR")).join("../modules/pinned");
        let go = |directory: &Path, arguments: &[&str]| run(Command::new("go").args(arguments).current_dir(directory));
        go(&pinned, &["mod", "download", MODULE])?;
        let (root, caches) = (directory.join("module"), directory.join("caches"));
        workload::copy(Path::new(go(&pinned, &["list", "-m", "-f", "{{.Dir}}", MODULE])?.1.trim()), &root)?;
        go(&root, &["mod", "download"])?;
        fs::write(root.join(".gitignore"), crate::tool::OUTPUT)?;
        let checkout = Checkout { tool: tool.with_cache(&caches).with_flags(flags), root, caches };
        checkout.git(&["init"])?;
        checkout.commit()?;
        Ok(checkout)
    }

    fn git(&self, arguments: &[&str]) -> Result<()> {
        let identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"];
        run(Command::new("git").args(identity).args(arguments).current_dir(&self.root)).map(drop)
    }

    fn commit(&self) -> Result<()> {
        self.git(&["add", "."]).and_then(|()| self.git(&["commit", "--message=edit"]))
    }

    fn rebuild(&self, edit: &Edit, commits: bool) -> Result<Cost> {
        let mark = edit.apply_new(&self.root)?;
        commits.then(|| self.commit()).transpose()?;
        let cost = self.tool.build(&self.root)?;
        edit.confirm(mark, &run(Command::new(self.root.join(crate::tool::OUTPUT)).arg("-v"))?.1)?;
        Ok(cost)
    }

    fn add_tests(&self) -> Result<()> {
        for index in 0..TESTED_PACKAGES {
            let directory = self.root.join(format!("small/p{index}"));
            let start = format!("s, _ := server.NewServer(&server.Options{{ServerName: \"n{index}\"}})");
            let code = format!("import \"{MODULE}/server\"\nfunc Name() string {{ {start}; return s.Name() }}");
            let test = format!("func TestName(t *testing.T) {{ if Name() != \"n{index}\" {{ t.Fail() }} }}");
            fs::create_dir_all(&directory)?;
            fs::write(directory.join("p.go"), format!("package p\n{code}\n"))?;
            fs::write(directory.join("p_test.go"), format!("package p\nimport \"testing\"\n{test}\n"))?;
        }
        Ok(())
    }

    fn cache_megabytes(&self) -> Result<f64> {
        let usage = run(Command::new("du").arg("-sk").arg(&self.caches))?.1;
        Ok(usage.split_whitespace().next().unwrap_or_default().parse::<f64>()? / 1024.0)
    }
}

impl Bench<'_> {
    fn checkouts(&self, directory: &Path, flags_of_ours: &str) -> Result<[Checkout; 2]> {
        let [gc, ours] = &self.tools;
        println!("| nats-server | gc | gantry | gc over gantry |\n|---|--:|--:|--:|");
        Ok([
            Checkout::new(gc, &directory.join("gc"), "")?,
            Checkout::new(ours, &directory.join("ours"), flags_of_ours)?,
        ])
    }

    /// Prints a row, and returns the last costs.
    fn step(
        &self,
        name: &str,
        rounds: usize,
        checkouts: &[Checkout; 2],
        step: impl Fn(&Checkout) -> Result<Cost>,
    ) -> Result<[Cost; 2]> {
        let mut costs = [Vec::new(), Vec::new()];
        for _ in 0..rounds {
            for (checkout, costs) in checkouts.iter().zip(&mut costs) {
                costs.push(step(checkout)?);
            }
        }
        row(name, costs.each_ref().map(|costs| self.milliseconds(costs)), "ms");
        Ok(costs.map(|costs| costs[rounds - 1]))
    }

    pub fn large(&self) -> Result<()> {
        let (directory, rounds) = (tempfile::tempdir_in(self.scratch)?, self.options.rounds);
        let both = &self.checkouts(directory.path(), "")?;
        self.step("First build", 1, both, |it| it.tool.build(&it.root))?;
        self.step("Body edit in `server`", rounds, both, |it| it.rebuild(&IN_SERVER, false))?;
        self.step("Edit in `main`, commit, build with a stamp", rounds, both, |it| it.rebuild(&IN_MAIN, true))?;
        self.step("New method of `Server`", rounds, both, |it| it.rebuild(&NEW_METHOD, false))?;
        self.step("New first field of `Server`", rounds, both, |it| it.rebuild(&NEW_FIELD, false))?;
        both.iter().try_for_each(Checkout::add_tests)?;
        // What only tests import is compiled beforehand, and so is what vet needs.
        both.iter().try_for_each(|it| it.tool.run(&it.root, &["test", "./small/p0"]).map(drop))?;
        for (name, flag) in
            [("First `test` of 20 small packages", "-cover=false"), ("The same with `-cover`", "-cover")]
        {
            let sizes =
                || Ok::<_, Box<dyn std::error::Error>>([both[0].cache_megabytes()?, both[1].cache_megabytes()?]);
            let before = sizes()?;
            let costs = self.step(name, 1, both, |it| Ok(it.tool.run(&it.root, &["test", flag, "./small/..."])?.0))?;
            let after = sizes()?;
            row("Cache that they add", [0, 1].map(|side| after[side] - before[side]), "MB");
            row("Their largest process", costs.map(|cost| (cost.peak_bytes >> 20) as f64), "MB");
        }
        println!();
        Ok(())
    }

    pub fn large_release(&self) -> Result<()> {
        let (directory, rounds) = (tempfile::tempdir_in(self.scratch)?, self.options.rounds);
        let both = &self.checkouts(directory.path(), "-release")?;
        self.step("First release build", 1, both, |it| it.tool.build(&it.root))?;
        // The first edit also brings in the code of its println.
        both.iter().try_for_each(|it| it.rebuild(&IN_MAIN, false).map(drop))?;
        self.step("Release build after an edit in `main`", rounds, both, |it| it.rebuild(&IN_MAIN, false))?;
        self.step("First release build of `hello` after it", 1, both, |it| {
            let root = it.root.with_file_name("hello");
            workload::lay_out("hello", &root).and_then(|()| it.tool.build(&root))
        })?;
        println!();
        Ok(())
    }
}

fn row(name: &str, [gc, ours]: [f64; 2], unit: &str) {
    println!("| {name} | {gc:.0} {unit} | {ours:.0} {unit} | {:.2}x |", gc / ours);
}
