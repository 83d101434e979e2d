//! Calls of the functions that print: whether a format and its arguments agree.

use gantry_contract::Release;
use gantry_header::lexical::{self, Escaped};
use gantry_syntax::ast::{Expr, ExprKind, Pos, UnaryOp};
use gantry_types::{Kind, Member, Type, convertible};

use crate::Inspector;
use crate::format::{self, Directive};
use crate::operands::{self, Accepted, gives_text, may_format_itself};
use crate::view::{Call, Callee, exported_method, owner_of};
use crate::wrappers::{Printer, takes_any_arguments};

/// The first language in which a format without arguments must be constant.
const CONSTANT_FORMATS: u32 = 24;
/// The first in which `%w` must not be given a pointer to an error.
const PLAIN_WRAPPED_ERRORS: u32 = 27;

/// A call with a constant format.
struct Formatted<'a> {
    name: String,
    /// Those after the format.
    arguments: &'a [Expr],
    spread: bool,
}

fn count_of_arguments(count: usize) -> String {
    format!("{count} arg{}", if count == 1 { "" } else { "s" })
}

impl<'a> Inspector<'a> {
    pub fn printing_call(&mut self, call: Call<'a>) {
        let signature = self.view.ty(call.func).as_signature().filter(|&signature| takes_any_arguments(signature));
        let Some((signature, printer)) = signature.and_then(|it| Some((it, self.wrappers.printer(call.callee)?)))
        else {
            return;
        };
        let owner = || self.view.info.selection(call.func.unparen().id).and_then(owner_of);
        let name = match call.callee {
            Callee::Func(func) => self.unit.full_name(func, owner()),
            Callee::Abstract(interface, name) => {
                format!("({}).{name}", self.unit.spell(owner().unwrap_or(interface.ty())))
            }
            Callee::Field(_, name) | Callee::LocalField(_, name) => name.to_string(),
            Callee::Var(var) => var.name().to_string(),
            Callee::Local(local) => self.view.info.local(local).name.to_string(),
        };
        let first = signature.params.len() - 1;
        let arguments = call.args.get(first..).unwrap_or_default();
        if printer == Printer::Plain {
            self.plain_call(call, &name, arguments);
        } else if let Some(format) = first.checked_sub(1).and_then(|index| call.args.get(index)) {
            self.formatted_call(call, format, printer, Formatted { name, arguments, spread: call.spread });
        }
    }

    fn plain_call(&mut self, call: Call<'a>, name: &str, arguments: &'a [Expr]) {
        let (Some(first), Some(last), at) = (arguments.first(), arguments.last(), call.expr.start) else { return };
        if arguments.len() == call.args.len()
            && let ExprKind::Selector { base, name: selected } = &first.kind
            && base.as_name().is_some_and(|package| package == "os")
            && selected.name.starts_with("Std")
        {
            self.report(at, format!("{name} does not take io.Writer but has first arg {first}"));
        }
        if let Some(directive) = self.view.text_value(first).and_then(format::stray_directive) {
            self.report(at, format!("{name} call has possible Printf formatting directive {directive}"));
        }
        if name.ends_with("ln") && self.view.text_value(last).is_some_and(|text| text.ends_with(b"\n")) {
            self.report(at, format!("{name} arg list ends with redundant newline"));
        }
        for argument in arguments {
            if self.is_bare_function(argument) {
                self.report(at, format!("{name} arg {} is a func value, not called", self.view.spelling(argument)));
            }
            if let Some(method) = self.recursion_through(argument) {
                self.report(at, format!("{name} arg {argument} causes recursive call to {method} method"));
            }
        }
    }

    fn formatted_call(&mut self, call: Call<'a>, format: &Expr, printer: Printer, formatted: Formatted<'a>) {
        let Formatted { ref name, arguments, spread } = formatted;
        let Some(text) = self.view.text_value(format) else {
            let is_alone = arguments.is_empty() && !matches!(self.view.ty(format).kind(), Kind::Tuple(_));
            if is_alone && self.view.language >= CONSTANT_FORMATS {
                self.report(format.start, format!("non-constant format string in call to {name}"));
            }
            return;
        };
        let directives = match format::directives(text) {
            Ok(directives) => directives,
            Err(cause) => return self.report(format.start, format!("{name} {cause}")),
        };
        if let ([], [first, ..]) = (&directives[..], arguments) {
            return self.report(first.start, format!("{name} call has arguments but no formatting directives"));
        }
        for directive in &directives {
            let outcome = self.directive(&formatted, directive);
            let wraps_in_vain = directive.verb == 'w' && printer != Printer::Wrapping;
            let mistake = match outcome {
                Ok(()) if wraps_in_vain => Some(format!("{name} does not support error-wrapping directive %w")),
                Ok(())
                    if directive.verb == 'w'
                        && let Some(mistake) = self.wrapped_pointer(&formatted, directive) =>
                {
                    Some(mistake)
                }
                Ok(()) => continue,
                Err(mistake) => mistake,
            };
            return mistake.into_iter().for_each(|message| self.report(place_in(format, directive.start), message));
        }
        let read =
            directives.iter().flat_map(|it| it.stars.iter().copied().chain((it.verb != '%').then_some(it.argument)));
        let needed = read.max().map_or(0, |last| last + 1);
        let has_surplus = needed + usize::from(spread) < arguments.len();
        if has_surplus && !directives.iter().any(|directive| directive.has_index) {
            let (needs, has) = (count_of_arguments(needed), count_of_arguments(arguments.len()));
            self.report(call.expr.start, format!("{name} call needs {needs} but has {has}"));
        }
    }

    /// The error has no message if the arguments are in a slice, so that nothing more can be checked.
    fn directive(&self, call: &Formatted<'a>, directive: &Directive) -> Result<(), Option<String>> {
        let Directive { verb, ref flags, .. } = *directive;
        let mistake = |what: String| Some(format!("{} format {} {what}", call.name, directive.text));
        let argument = |index: usize| match call.arguments.get(index) {
            _ if call.spread && index + 1 >= call.arguments.len() => Err(None),
            Some(argument) => Ok(argument),
            None => Err(mistake(format!(
                "reads arg #{}, but call has {}",
                index + 1,
                count_of_arguments(call.arguments.len())
            ))),
        };
        let operand = call.arguments.get(directive.argument).filter(|_| verb != '%');
        let formats_itself = verb != 'w' && operand.is_some_and(|operand| may_format_itself(self.type_of(operand)));
        let rules = operands::verb(verb, self.view.language);
        if !formats_itself {
            let (allowed, _) = rules.ok_or_else(|| mistake(format!("has unknown verb {verb}")))?;
            if let Some(flag) = flags.chars().find(|&flag| flag != '0' && !allowed.contains(flag)) {
                return Err(mistake(format!("has unrecognized flag {flag}")));
            }
        }
        for &star in &directive.stars {
            let size = argument(star)?;
            let describe =
                |reason| mistake(format!("uses non-int {}{reason} as argument of *", self.view.spelling(size)));
            Accepted::INTEGERS.check(self.type_of(size), self.unit).map_err(describe)?;
        }
        let Some((_, accepted)) = rules.filter(|_| verb != '%' && !formats_itself) else { return Ok(()) };
        let operand = argument(directive.argument)?;
        let (ty, spelling) = (self.type_of(operand), || self.view.spelling(operand));
        if self.is_bare_function(operand) && !matches!(verb, 'p' | 'T') {
            return Err(mistake(format!("arg {} is a func value, not called", spelling())));
        }
        let describe =
            |reason| mistake(format!("has arg {} of wrong type {}{reason}", spelling(), self.unit.spell(ty)));
        accepted.check(ty, self.unit).map_err(describe)?;
        if accepted.takes_text()
            && verb != 'T'
            && (!flags.contains('#') || "qxX".contains(verb))
            && let Some(method) = self.recursion_through(operand)
        {
            return Err(mistake(format!("with arg {operand} causes recursive {method} method call")));
        }
        Ok(())
    }

    fn wrapped_pointer(&self, formatted: &Formatted, directive: &Directive) -> Option<String> {
        let is_checked = self.unit.release >= Release::Go127 && self.view.language >= PLAIN_WRAPPED_ERRORS;
        let ty = self.type_of(formatted.arguments.get(directive.argument)?);
        let error = ty.pointee().filter(|&base| is_checked && convertible(base, Type::error()))?;
        let (error, pointer) = (error.display(self.unit.package), ty.display(self.unit.package));
        Some(format!("%w wants operand of error type {error}, not pointer type {pointer} (defeats errors.Is)"))
    }

    fn type_of(&self, argument: &Expr) -> Type {
        if self.view.is_nil(argument) { Type::untyped_nil() } else { self.view.ty(argument) }
    }

    /// A named func type may have methods that print it.
    fn is_bare_function(&self, argument: &Expr) -> bool {
        matches!(self.type_of(argument).kind(), Kind::Func(_))
    }

    /// The name of the method that this is the body of, if printing the argument calls that again.
    fn recursion_through(&self, argument: &Expr) -> Option<String> {
        let (method, receiver) = self.method.filter(|(method, _)| gives_text(method.ty()))?;
        let ty = self.type_of(argument);
        let is_called = |name| matches!(exported_method(ty, name), Some(Member::Method(func, _)) if func == method);
        let printed = match &argument.kind {
            ExprKind::Unary { op: UnaryOp::Address, operand } => operand,
            _ => argument,
        };
        let own = self.view.info.local_id(receiver.names.first()?.id)?;
        let is_receiver = printed.as_name().is_some() && self.view.info.local_id(printed.id) == Some(own);
        (is_receiver && !may_format_itself(ty) && (is_called("Error") || is_called("String")))
            .then(|| self.unit.full_name(method, None))
    }
}

/// Where the byte of a format at `offset` is written, if the format is a literal, and else where the format is.
fn place_in(format: &Expr, offset: usize) -> Pos {
    let ExprKind::Literal(literal) = &format.kind else { return format.start };
    let text = literal.text.as_bytes();
    let (mut written, mut meant) = (1, 0);
    while meant < offset {
        let (length, bytes) = match text[written] {
            b'\\' if text[0] == b'"' => match lexical::escape(&text[written..], b'"') {
                (length, Ok(Escaped::Character(character))) => (length, character.len_utf8()),
                (length, _) => (length, 1),
            },
            _ => (1, 1),
        };
        (written, meant) = (written + length, meant + bytes);
    }
    format.start + written as Pos
}
