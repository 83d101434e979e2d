//! Compiles only the functions whose bodies differ from those of a previous artifact, and reads that artifact's
//! declarations as an importer would. The result is an *amendment*, which a link takes together with the artifact.
//!
//! That holds if nothing else in the package can tell the new bodies from the old. On any doubt, and on any error, the
//! package is compiled in the ordinary way.

use gantry_base::parallel::both;
use gantry_base::{Set, Symbol, graph, limit};
use gantry_object::NameKey;
use gantry_opt::Summary;
use gantry_ssa::FuncRef;
use gantry_syntax::ast::File;
use gantry_types::{Fingerprint, Func};

use crate::anchors::Anchors;
use crate::facts::{self, Facts};
use crate::front::{self, Checked};
use crate::generate::generate;
use crate::import::Imports;
use crate::known_files::{KnownFiles, Lines, first_line};
use crate::optimize::{Optimized, Unit};
use crate::records::{Details, Records};
use crate::{Artifact, Cause, Goal, Import, Input, Interface, Phases, Previous, Rebuilt, Source, keys};

/// Each amendment repeats those before it. Beyond so many, an artifact that has them all is worth its time.
const MOST_FILES: usize = 8;
const MOST_FUNCTIONS: usize = 16;

/// The files that were edited, in which only bodies differ.
#[derive(Default)]
struct Edits {
    files: Vec<File>,
    /// Each function whose body differs, by its index among these files and in its own.
    functions: Vec<(usize, usize)>,
    /// For each, whether what it mentions decides the order in which variables are initialised.
    orders_variables: Vec<bool>,
    facts: Vec<u8>,
}

impl Edits {
    fn find(input: &Input, known: &KnownFiles, edited: &[usize], facts: Facts) -> Option<Edits> {
        let (mut edits, mut bases) = (Edits::default(), Vec::new());
        for &source in edited {
            let Source { name, bytes } = &input.sources.go[source];
            let (file, errors) = gantry_syntax::parse_file(*name, bytes.to_vec(), input.release);
            let decls = errors.is_empty().then(|| known.compare_bodies(source, &file))??;
            for (index, (decl, (known, differs))) in file.decls.iter().zip(decls).enumerate() {
                if let Lines::Anchored(key) = known.lines {
                    bases.push((key, first_line(&file, decl).saturating_sub(1)));
                }
                if differs {
                    edits.functions.push((edits.files.len(), index));
                    edits.orders_variables.push(known.orders_variables);
                }
            }
            edits.files.push(file);
        }
        (edits.functions.len() <= MOST_FUNCTIONS).then(|| Edits { facts: facts.with_bases(bases.into_iter()), ..edits })
    }
}

pub fn amend(input: &Input, imports: &Imports, previous: Previous, known: &KnownFiles) -> Option<Artifact> {
    let (Goal::Code(backend), mut phases) = (input.goal, Phases::start()) else { return None };
    if previous.has_findings || !input.sources.assembly.is_empty() {
        return None;
    }
    let edited = known.edited().filter(|it| (1..=MOST_FILES).contains(&it.len()))?;
    let Previous { declarations, summaries, facts, .. } = previous;
    let open = move || Some(Interface { declarations, summaries, facts });
    let own = Import::new(input.path, false, Default::default(), open, input.imports.values().copied().collect());
    let find = || Edits::find(input, known, &edited, Facts(facts));
    let (edits, records) = both(previous.is_large(), find, || Records::read(previous.records, own.resolver()));
    let (edits, records) = (edits?, records?);
    if records.basis.surroundings != keys::surroundings(input, keys::imports_digest(input, imports)) {
        return None;
    }
    phases.end("parse");

    let recalled = front::recall_declarations(input, own.package(), &edits.files, &edits.functions)?;
    let names =
        Vec::from_iter(recalled.functions.iter().map(|function| Symbol::from(function.func.qualified_name(&[]))));
    let by_name = records.by_name();
    let replaced: Vec<usize> = names.iter().map(|name| by_name.get(name).copied()).collect::<Option<_>>()?;
    let earlier_summary = |func: Func| own.summary(FuncRef::declared(func, &[])).filter(|it| !it.is_inlinable());
    let earlier_summaries: Vec<_> =
        recalled.functions.iter().map(|it| earlier_summary(it.func)).collect::<Option<_>>()?;
    let anchors = Anchors::of_partial(&recalled, Facts(facts));
    let checked = front::check_bodies(recalled, &[], None, Vec::new()).ok()?;
    if !is_nothing_to_vet(input, &checked, &edits.files, &records, &names) {
        return None;
    }
    phases.end("check");

    let mut optimized =
        limit::catch(|| Optimized::amending(input, &checked, (imports, &anchors, None), own.summaries())).ok()?;
    let mut callees = records.callees(&by_name, input.path);
    for (index, unit) in optimized.units.iter().enumerate() {
        let (sources, shared) = optimized.calls().sources(unit.func, unit.functions.iter().map(|it| it.0.id).collect());
        let before = records.stored[replaced[index]].details();
        let is_unseen = has_summary(unit, earlier_summaries[index])
            && before.shared.iter().all(|(instance, _)| shared.contains(instance))
            && keeps_uses(before, unit, &optimized, edits.orders_variables[index]);
        if !is_unseen {
            return None;
        }
        callees[replaced[index]].extend(sources.own_callees(&by_name, input.path));
    }
    // The functions of a cycle are analysed together, and rest on more than each other's summaries.
    let cycles = graph::component_members(&callees).into_iter().filter(|members| members.len() > 1);
    if cycles.flatten().any(|member| replaced.contains(&member)) {
        return None;
    }
    phases.end("build and optimise");

    let generated = limit::catch(|| generate(input, backend, &checked.package, &mut optimized, None)).ok()?;
    phases.end("lower");
    let object = gantry_object::pack(&generated.code.atoms);
    let used = facts::used_before(previous.uses).chain(crate::used_facts(&optimized, None, &object));
    let uses = facts::uses(input, imports, &edits.files, &checked.package, used);
    let atoms = replaced.iter().flat_map(|&record| &records.stored[record].head.atoms);
    let replaces = Some(atoms.map(|name| NameKey::of(name)).collect());
    let kept = records.stored.iter().filter(|stored| !stored.head.is_shared).count() - names.len();
    let functions = names.into_iter().map(|name| (name, Cause::Source)).collect();
    let rebuilt = Some(Rebuilt { functions, kept, keeps_declarations: true });
    phases.end("pack");
    // A rebuild ends sooner than its memory could be freed.
    std::mem::forget((records, callees));
    let (lines, facts) = (Facts(&edits.facts).lines(), edits.facts);
    Some(Artifact { facts, uses, object, replaces, lines, rebuilt, phases, ..Artifact::default() })
}

/// Neither the old bodies nor the new may make a function a wrapper of one that prints.
fn is_nothing_to_vet(input: &Input, checked: &Checked, files: &[File], records: &Records, names: &[Symbol]) -> bool {
    let noted = &records.noted;
    let notes =
        || gantry_vet::note_wrappers(&checked.package, &checked.is_assumed, &|_| false, files, noted.has_interfaces);
    !names.iter().any(|name| noted.informants.contains(name))
        && notes().informants.is_empty()
        && front::vet(input, checked, files, false).is_empty()
}

fn has_summary(unit: &Unit, earlier: &Summary) -> bool {
    let digest = |summary: &Summary| Fingerprint::of(|writer| summary.encode(writer)).digest;
    unit.functions.first().is_some_and(|(_, summary)| digest(summary) == digest(earlier))
}

/// An import or a type may have lost its last use, or the variables their order.
fn keeps_uses(details: Details, unit: &Unit, optimized: &Optimized, orders_variables: bool) -> bool {
    let (before, now, shown) = (details.mentions, optimized.mentions(unit.func), unit.shown_types());
    before.imports.iter().all(|import| now.imports.contains(import))
        && (!orders_variables || Set::from_iter(before.objects) == Set::from_iter(now.objects))
        && details.shown_types.into_iter().all(|ty| shown.contains(&ty) || gantry_dwarf::may_outlive_its_use(ty))
}
