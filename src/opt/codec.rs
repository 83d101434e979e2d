//! The encoding of a package's summaries. An importer decodes only those that it asks for.
//!
//! The bytes are a blob of the types codec, then a table of (key of the function's name, offset) sorted by key,
//! then the number of its rows.

use std::sync::{Arc, Mutex, OnceLock};

use cranelift_entity::{EntityRef, PrimaryMap};
use gantry_base::{Digest, Frame, Map, Site, Symbol};
use gantry_contract::Routine;
use gantry_ssa::*;
use gantry_types::{Blob, Reader, Resolver, Writer};

use crate::Summary;
use crate::escape::{Leak, Sink};
use crate::summary::Inlinable;

const ROW: usize = 12;

fn key(name: Symbol) -> [u8; 8] {
    *Digest::quick(name.as_bytes()).0.first_chunk().expect("a digest has 16 bytes")
}

/// `kept` names further summaries in an earlier table, all of whose bytes are taken over unread.
pub fn encode_summaries(summaries: &[(FuncRef, &Summary)], kept: Option<(&SummaryTable, &[Symbol])>) -> Vec<u8> {
    let (mut writer, mut rows) = (Writer::new(), Vec::with_capacity(summaries.len()));
    if let Some((table, names)) = kept {
        writer = Writer::after(table.blob);
        rows.extend(names.iter().filter_map(|&name| Some((key(name), table.offset(name)?))));
    }
    for (func, summary) in summaries {
        rows.push((key(func.source_name()), writer.offset() as u32));
        summary.encode(&mut writer);
    }
    rows.sort_unstable();
    let mut bytes = writer.finish();
    bytes.extend(rows.iter().flat_map(|(key, offset)| key.iter().copied().chain(offset.to_le_bytes())));
    bytes.extend((rows.len() as u32).to_le_bytes());
    bytes
}

impl Summary {
    pub fn encode(&self, writer: &mut Writer) {
        (self.may_recover, self.wrapper).write(writer);
        self.leaks().to_vec().write(writer);
        self.inlinable.as_ref().map(|body| (body.cost, body.has_unpolled_loop)).write(writer);
        if let Some(inlinable) = &self.inlinable {
            write_function(writer, inlinable.body());
        }
    }
}

/// The summaries of one imported package.
pub struct SummaryTable {
    blob: &'static Blob,
    rows: &'static [[u8; ROW]],
    decoded: Mutex<Map<FuncRef, Option<&'static Summary>>>,
}

impl SummaryTable {
    /// Gives nothing for a package that was only checked.
    pub fn new(bytes: &'static [u8], resolver: Resolver) -> Option<SummaryTable> {
        let (rest, count) = bytes.split_last_chunk()?;
        let (blob, rows) = rest.split_at(rest.len() - u32::from_le_bytes(*count) as usize * ROW);
        Some(SummaryTable { blob: Blob::new(blob, resolver), rows: rows.as_chunks().0, decoded: Mutex::default() })
    }

    pub fn get(&self, func: FuncRef) -> Option<&'static Summary> {
        let decoded = || self.decoded.lock().expect("no holder panics");
        if let Some(&known) = decoded().get(&func) {
            return known;
        }
        let summary = self.decode(func).map(|summary| &*Box::leak(Box::new(summary)));
        *decoded().entry(func).or_insert(summary)
    }

    fn offset(&self, name: Symbol) -> Option<u32> {
        let key = key(name);
        let row = self.rows[self.rows.binary_search_by(|row| row[..8].cmp(&key)).ok()?];
        Some(u32::from_le_bytes(*row.last_chunk()?))
    }

    fn decode(&self, func: FuncRef) -> Option<Summary> {
        let reader = &mut self.blob.reader(self.offset(func.source_name())? as usize);
        let (may_recover, wrapper) = Code::read(reader);
        let leaks = Vec::read(reader).into();
        let inlinable = Option::read(reader).map(|(cost, has_unpolled_loop)| {
            let encoded = Some((func, self.blob, reader.offset()));
            Inlinable { cost, has_unpolled_loop, body: OnceLock::new(), encoded }
        });
        Some(Summary { may_recover, wrapper, leaks, inlinable })
    }
}

pub fn write_func_ref(writer: &mut Writer, func: FuncRef) {
    func.write(writer);
}

pub fn read_func_ref(reader: &mut Reader) -> FuncRef {
    Code::read(reader)
}

fn write_function(writer: &mut Writer, function: &Function) {
    function.free_vars.write(writer);
    function.attributes.write(writer);
    function.values.write(writer);
    function.blocks.write(writer);
    function.frames.write(writer);
    function.debug.write(writer);
}

pub fn read_function(reader: &mut Reader, id: FuncRef) -> Function {
    let (free_vars, attributes) = Code::read(reader);
    let (values, blocks) = Code::read(reader);
    let (frames, debug) = Code::read(reader);
    Function { id, free_vars, attributes, values, blocks, frames, debug, searched: Vec::new() }
}

trait Code {
    fn write(&self, writer: &mut Writer);
    fn read(reader: &mut Reader) -> Self;
}

macro_rules! code_by {
    ($($ty:ty: |$this:ident, $writer:ident| $write:expr, |$reader:ident| $read:expr;)*) => {$(
        impl Code for $ty {
            fn write(&self, $writer: &mut Writer) {
                let $this = self;
                $write;
            }
            fn read($reader: &mut Reader) -> Self {
                $read
            }
        }
    )*};
}

code_by! {
    bool: |x, w| w.bool(*x), |r| r.bool();
    u8: |x, w| w.uint((*x).into()), |r| r.uint() as u8;
    u32: |x, w| w.uint((*x).into()), |r| r.uint() as u32;
    u64: |x, w| w.uint(*x), |r| r.uint();
    Value: |x, w| w.uint(x.index() as u64), |r| Value::new(r.uint() as usize);
    Block: |x, w| w.uint(x.index() as u64), |r| Block::new(r.uint() as usize);
    gantry_base::Symbol: |x, w| w.symbol(*x), |r| r.symbol();
    gantry_types::Type: |x, w| w.ty(*x), |r| r.ty();
    gantry_types::Name: |x, w| w.name(*x), |r| r.name();
    gantry_types::Func: |x, w| w.func(*x), |r| r.func();
    gantry_types::Package: |x, w| w.package(*x), |r| r.package();
    &'static [gantry_types::Type]: |x, w| w.types(x), |r| r.types().to_vec().leak();
    Arc<[u8]>: |x, w| w.bytes(x), |r| r.bytes().into();
    Arc<[bool]>: |x, w| write_all(w, x.iter()), |r| read_all(r);
    Scope: |x, w| ((x.frame, x.parent), (x.first_line, x.last_line)).write(w), |r| {
        let ((frame, parent), (first_line, last_line)) = Code::read(r);
        Scope { frame, parent, first_line, last_line }
    };
    Values: |x, w| write_all(w, x.iter()), |r| read_all(r);
    Routine: |x, w| w.uint(*x as u64), |r| Routine::ALL[r.uint() as usize];
    Intrinsic: |x, w| x.index().write(w), |r| Intrinsic::from_index(Code::read(r)).expect("written by this compiler");
    FuncRef: |x, w| x.kind().write(w), |r| FuncRef::new(FuncKind::read(r));
}

fn write_all<'a, T: Code + 'a>(writer: &mut Writer, items: impl ExactSizeIterator<Item = &'a T>) {
    writer.uint(items.len() as u64);
    items.for_each(|item| item.write(writer));
}

fn read_all<T: Code, C: FromIterator<T>>(reader: &mut Reader) -> C {
    (0..reader.uint()).map(|_| T::read(reader)).collect()
}

impl<T: Code> Code for Vec<T> {
    fn write(&self, writer: &mut Writer) {
        write_all(writer, self.iter());
    }
    fn read(reader: &mut Reader) -> Self {
        read_all(reader)
    }
}

impl<K: EntityRef, T: Code> Code for PrimaryMap<K, T> {
    fn write(&self, writer: &mut Writer) {
        write_all(writer, self.values());
    }
    fn read(reader: &mut Reader) -> Self {
        read_all(reader)
    }
}

impl<T: Code> Code for Option<T> {
    fn write(&self, writer: &mut Writer) {
        writer.bool(self.is_some());
        self.iter().for_each(|item| item.write(writer));
    }
    fn read(reader: &mut Reader) -> Self {
        reader.bool().then(|| T::read(reader))
    }
}

impl<A: Code, B: Code> Code for (A, B) {
    fn write(&self, writer: &mut Writer) {
        self.0.write(writer);
        self.1.write(writer);
    }
    fn read(reader: &mut Reader) -> Self {
        (A::read(reader), B::read(reader))
    }
}

macro_rules! code_structs {
    ($($ty:ident { $($field:ident),* })*) => {$(
        impl Code for $ty {
            fn write(&self, writer: &mut Writer) {
                $(self.$field.write(writer);)*
            }
            fn read(reader: &mut Reader) -> Self {
                $ty { $($field: Code::read(reader)),* }
            }
        }
    )*};
}

code_structs! {
    Site { file, line, frame }
    Frame { function, file, start_line, wrapper, caller }
    Attributes { mergeable, no_split, no_inline, no_polls, system_stack, contiguous_args, is_formula, watch }
    Inst { op, args, ty, site }
    BlockData { params, insts, exit, exit_site }
    Edge { to, args }
    Notes { scopes, variables, notes }
    Variable { name, ty, scope, line, role }
    Note { variable, value, indirections }
    Global { symbol, ty, instance }
    Leak { input, sink, derefs }
}

/// A variant is its position in the list, then its fields.
macro_rules! code_enums {
    ($($ty:ident { $($variant:ident $(($($item:ident),*))? $({$($field:ident),*})?),* })*) => {$(
        impl Code for $ty {
            fn write(&self, writer: &mut Writer) {
                enum Tag { $($variant),* }
                match self {$(
                    $ty::$variant $(($($item),*))? $({$($field),*})? => {
                        writer.uint(Tag::$variant as u64);
                        $($($item.write(writer);)*)?
                        $($($field.write(writer);)*)?
                    }
                )*}
            }
            fn read(reader: &mut Reader) -> Self {
                const VARIANTS: &[fn(&mut Reader) -> $ty] = &[$(|_reader| {
                    $($(let $item = Code::read(_reader);)*)?
                    $($(let $field = Code::read(_reader);)*)?
                    $ty::$variant $(($($item),*))? $({$($field),*})?
                }),*];
                VARIANTS[reader.uint() as usize](reader)
            }
        }
    )*};
}

code_enums! {
    Sink { Heap, Result(index), Captured(input), Written }
    Watch { Off, Nothing, Frames, Accesses }
    Role { Local, Parameter, Result, BodyMark }
    Placement { Open, Stack, Heap }
    Unary { Neg, Complement, Not }
    Binary { Add, Sub, Mul, Div, Rem, And, Or, Xor, AndNot, Shl, Shr, Min, Max }
    Compare { Eq, Ne, Lt, Le, Gt, Ge }
    Bound { Index, HighLen, HighCap, Low, MaxLen, MaxCap, High3, Low3, ToArray }
    FuncKind {
        Declared { func, args }, Init(package), Literal { parent, suffix, ty }, Method { receiver, name },
        Bound { receiver, name }
    }
    Exit {
        Jump(edge), Branch(condition, yes, no), Switch { value, cases, default }, Return(values), Panic(value),
        Unreachable
    }
    Op {
        Param, FreeVar(index), Int(bits), Float(bits), String(bytes), Zero, Global(global), TypeDescriptor(ty),
        Unary(op), Binary(op), Compare(op), Convert, Retype, Compose, Field(index), WithField(index),
        Alloc(placement), Load, Store, Copy, Clear, FieldAddr(index), IndexAddr, PtrAdd, NilCheck, BoundsCheck(bound),
        Len, Cap, Data, Header, Slice, MakeSlice(placement), Append(placement), AppendSlice, CopySlice, ClearSlice,
        Concat(placement), ConvertString(placement), MakeInterface(placement), ChangeInterface,
        TypeAssert { comma_ok }, MakeMap(placement), MapLookup { comma_ok }, MapEntry, MapDelete, MapClear,
        MapIterate, MapNext, MakeChan, Send, Receive { comma_ok }, Close, Select { sends, blocking },
        Closure(func, placement), Call(func), CallValue, CallMethod(index), CallRuntime(routine), Intrinsic(intrinsic),
        KeepAlive, Escape, Note(index), Go, DeferFrame { may_recover }, Defer(placement), DeferToken, DeferAt, RunDefers, Recover
    }
}
