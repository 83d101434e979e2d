//! What `-gcflags=-m` prints: what is inlined and what escapes, in gc's words.

use gantry_base::{Diagnostic, Frame};
use gantry_contract::symbol::link_prefix;
use gantry_opt::{Leak, Sink, Summary};
use gantry_ssa::{FuncRef, Function, Op, Placement, Value};
use gantry_ssagen::{Label, Labelled};
use gantry_types::Package;

/// Gives a function after escape analysis.
type Outcomes<'a> = dyn Fn(FuncRef) -> Option<(&'a Function, &'static Summary)> + 'a;

/// As with gc, all that is said of inlining comes first.
pub fn explain<'a>(package: Package, labels: &[Label], outcomes: &Outcomes<'a>) -> Vec<Diagnostic> {
    let mut lines = Vec::new();
    for label in labels {
        let Some((function, summary)) = outcomes(label.function) else { continue };
        let messages = match label.what {
            Labelled::Function if summary.is_inlinable() => {
                vec![format!("can inline {}", short_name(package, &function.id.source_name()))]
            }
            Labelled::Call(call, callee) => {
                let names =
                    inlined_at(function, call, callee).into_iter().map(|frame| short_name(package, &frame.function));
                names.map(|name| format!("inlining call to {name}")).collect()
            }
            Labelled::Parameter(index, name) => {
                let is_moved = |other: &Label| {
                    let is_same = (other.function, other.position) == (label.function, label.position);
                    is_same && matches!(other.what, Labelled::Variable(address, _) if escapes(function, address))
                };
                if labels.iter().any(is_moved) { Vec::new() } else { leaks(summary.leaks(), index, &name) }
            }
            Labelled::Variable(address, name) if escapes(function, address) => vec![format!("moved to heap: {name}")],
            Labelled::Allocation(value, ref text) if escapes(function, value) => {
                vec![format!("{text} escapes to heap")]
            }
            Labelled::Allocation(_, ref text) => vec![format!("{text} does not escape")],
            Labelled::Function | Labelled::Variable(..) => Vec::new(),
        };
        let phase = match label.what {
            Labelled::Function => 0,
            Labelled::Call(..) => 1,
            _ => 2,
        };
        lines.extend(messages.into_iter().map(|message| (phase, Diagnostic::new(label.position, message))));
    }
    lines.sort_by_key(|(phase, line)| (*phase, line.position));
    let mut seen = gantry_base::Set::default();
    lines.into_iter().map(|(_, line)| line).filter(|line| seen.insert(line.to_string())).collect()
}

/// A symbol with the last element of its package's path, or with nothing for the package itself.
fn short_name(package: Package, symbol: &str) -> String {
    if let Some(name) = symbol.strip_prefix(&(link_prefix(&package.path()) + ".")) {
        return name.to_string();
    }
    let qualified = &symbol[..symbol.find(['[', '(']).unwrap_or(symbol.len())];
    symbol[qualified.rfind('/').map_or(0, |slash| slash + 1)..].to_string()
}

/// The frames that took the place of a call.
fn inlined_at(function: &Function, call: Value, callee: Option<FuncRef>) -> Vec<&Frame> {
    let inst = &function.values[call];
    if matches!(inst.op, Op::Call(_) | Op::CallValue | Op::CallMethod(_)) {
        return Vec::new();
    }
    let is_callee = |frame: &Frame| {
        frame.caller == Some(inst.site) && callee.is_none_or(|callee| callee.symbol() == frame.function)
    };
    let Some(first) = function.frames.iter().position(is_callee) else { return Vec::new() };
    // The frames of a body come together, and none of them was called from before it.
    let is_within = |frame: &&Frame| frame.caller.is_some_and(|site| site.frame as usize >= first);
    let nested = function.frames[first + 1..].iter().take_while(is_within);
    std::iter::once(&function.frames[first]).chain(nested).filter(|frame| !frame.wrapper).collect()
}

fn escapes(function: &Function, value: Value) -> bool {
    function.values[value].op.placement() == Some(Placement::Heap)
}

fn leaks(all: &[Leak], parameter: u32, name: &str) -> Vec<String> {
    let describe = |leak: &Leak| match (leak.sink, leak.derefs) {
        (Sink::Heap | Sink::Captured(_), 0) => Some(format!("leaking param: {name}")),
        (Sink::Heap | Sink::Captured(_), _) => Some(format!("leaking param content: {name}")),
        (Sink::Result(index), level) => Some(format!("leaking param: {name} to result ~r{index} level={level}")),
        (Sink::Written, _) => None,
    };
    let lines: Vec<String> = all.iter().filter(|leak| leak.input == parameter).filter_map(describe).collect();
    if lines.is_empty() { vec![format!("{name} does not escape")] } else { lines }
}
