//! Calls of the predeclared functions and those of package unsafe.

use gantry_contract::Routine;
use gantry_ssa::{Binary, Compare, Exit, Op, Placement, Unary, Value, Values};
use gantry_syntax::ast::Expr;
use gantry_types::{Builtin, Kind, Mode, Type};

use crate::builder::Builder;
use crate::context::array_len;
use crate::emit::{Emitter, complex_part};
use crate::order::Arg;

impl<'a> Builder<'a> {
    pub fn prepare_builtin(&mut self, builtin: Builtin, args: &'a [Expr], spread: bool) {
        match builtin {
            Builtin::Sizeof | Builtin::Alignof | Builtin::Offsetof => {}
            Builtin::Len if let Some(text) = self.runes_of_string(&args[0]) => self.prepare(text),
            Builtin::Append if let Some(count) = self.appended_zeros(args, spread) => {
                [&args[0], count].into_iter().for_each(|arg| self.prepare(arg));
            }
            Builtin::Append if !spread && args.len() > 1 => {
                self.prepare(&args[0]);
                let elem = self.cx.ty(&args[0]).elem().expect("only a slice is appended to");
                args[1..].iter().for_each(|arg| self.prepare_as(arg, elem));
            }
            _ => args.iter().for_each(|arg| self.prepare(arg)),
        }
    }

    /// The `s` of `[]rune(s)`.
    fn runes_of_string(&self, expr: &'a Expr) -> Option<&'a Expr> {
        let is_runes = matches!(self.cx.ty(expr).under(), Kind::Slice(elem) if elem.underlying() == Type::rune());
        self.cx.conversion(expr).filter(|text| is_runes && self.cx.ty(text).is_string())
    }

    /// The `n` of `append(s, make([]T, n)...)`.
    fn appended_zeros(&self, args: &'a [Expr], spread: bool) -> Option<&'a Expr> {
        let [_, count] = self.cx.builtin_call(args.get(1).filter(|_| spread)?, Builtin::Make)? else { return None };
        Some(count)
    }

    /// Calls a builtin that cannot be a statement, and gives `None` for any other.
    pub fn builtin_value(&mut self, expr: &'a Expr, builtin: Builtin, args: &'a [Expr], spread: bool) -> Option<Value> {
        let ty = self.cx.ty(expr);
        Some(match builtin {
            Builtin::Len | Builtin::Cap => self.length(builtin, &args[0]),
            Builtin::Append => self.append(expr, args, spread),
            Builtin::Make => self.make(expr, &args[1..]),
            Builtin::New => {
                self.at(expr.pos);
                let address = self.code.alloc(ty.elem().expect("new gives a pointer"), Placement::Open);
                if self.cx.info.mode(args[0].unparen().id) != Mode::Type {
                    self.initialize(address, &args[0]);
                }
                address
            }
            Builtin::Min | Builtin::Max => {
                let op = if builtin == Builtin::Min { Binary::Min } else { Binary::Max };
                let values = self.arguments_as(args, ty);
                values[1..].iter().fold(values[0], |best, &next| self.code.binary(op, best, next))
            }
            Builtin::Complex => {
                let parts = self.arguments_as(args, complex_part(ty));
                self.code.emit(Op::Compose, &parts, ty)
            }
            Builtin::Real | Builtin::Imag => {
                let number = self.value(&args[0]);
                self.code.emit(Op::Field(u32::from(builtin == Builtin::Imag)), &[number], ty)
            }
            Builtin::Sizeof => self.code.integer(self.cx.ty(&args[0]).size(), ty),
            Builtin::Alignof => self.code.integer(self.cx.ty(&args[0]).align(), ty),
            Builtin::Offsetof => self.code.integer(self.offset_of(args[0].unparen()), ty),
            Builtin::SliceData | Builtin::StringData => {
                let sequence = self.value(&args[0]);
                self.code.data(sequence)
            }
            Builtin::Add | Builtin::Slice | Builtin::String => {
                let args = self.arguments(args);
                let pointer_type =
                    if builtin == Builtin::Add { ty } else { Type::pointer(ty.elem().unwrap_or_else(Type::byte)) };
                let pointer = self.arg_as(args[0], pointer_type);
                let count = self.size(args[1]);
                self.at(expr.pos);
                match builtin {
                    Builtin::Add => self.code.emit(Op::PtrAdd, &[pointer, count], ty),
                    _ => {
                        let header = self.code.checked_header(pointer, count, ty);
                        self.check_header(pointer, count, ty);
                        header
                    }
                }
            }
            _ => return None,
        })
    }

    fn arguments_as(&mut self, args: &'a [Expr], ty: Type) -> Values {
        self.arguments(args).into_iter().map(|arg| self.arg_as(arg, ty)).collect()
    }

    /// An integer of any type as an `int`. One that is too large becomes negative, which no size may be.
    fn size(&mut self, arg: Arg<'a>) -> Value {
        let value = match arg {
            Arg::Expr(expr) => self.index_value(expr),
            Arg::Value(value) => value,
        };
        self.code.convert(value, Type::int())
    }

    fn offset_of(&self, selector: &'a Expr) -> u64 {
        let (base, path) = self.cx.field(selector).expect("the operand is a field");
        let mut ty = self.cx.ty(base);
        ty = ty.pointee().unwrap_or(ty);
        let step = |&index: &u32| {
            let offset = ty.field_offset(index as usize);
            ty = ty.as_struct().expect("the path follows no pointer")[index as usize].ty;
            offset
        };
        path.iter().map(step).sum()
    }

    fn length(&mut self, builtin: Builtin, arg: &'a Expr) -> Value {
        if let Some(text) = self.runes_of_string(arg).filter(|_| builtin == Builtin::Len) {
            let text = self.value_as(text, Type::string());
            return self.code.emit(Op::CallRuntime(Routine::CountRunes), &[text], Type::int());
        }
        if let Some(len) = array_len(self.cx.ty(arg)) {
            self.operand(arg);
            return self.code.int(len);
        }
        let value = self.transient_as(arg, self.cx.ty(arg));
        if builtin == Builtin::Len { self.code.len(value) } else { self.code.cap(value) }
    }

    fn make(&mut self, expr: &'a Expr, sizes: &'a [Expr]) -> Value {
        let ty = self.cx.ty(expr);
        let mut sizes: Values = sizes.iter().map(|size| self.size(Arg::Expr(size))).collect();
        self.at(expr.pos);
        if sizes.is_empty() {
            sizes.push(self.code.int(0));
        }
        match ty.under() {
            Kind::Slice(_) => self.code.emit(Op::MakeSlice(Placement::Open), &[sizes[0], sizes[sizes.len() - 1]], ty),
            Kind::Map(..) => self.code.emit(Op::MakeMap(Placement::Open), &sizes, ty),
            _ => self.code.emit(Op::MakeChan, &sizes, ty),
        }
    }

    fn append(&mut self, expr: &'a Expr, args: &'a [Expr], spread: bool) -> Value {
        let ty = self.cx.ty(expr);
        let zeros = self.appended_zeros(args, spread);
        let args = self.arguments(args);
        let mut values = Values::from_slice(&[self.arg_as(args[0], ty)]);
        if let Some(count) = zeros {
            let count = self.size(Arg::Expr(count));
            self.at(expr.pos);
            return self.code.extend(values[0], count);
        }
        for &arg in &args[1..] {
            values.push(match arg {
                Arg::Expr(text) if spread && self.cx.ty(text).is_string() => self.transient_as(text, self.cx.ty(text)),
                _ => self.arg_as(arg, if spread { ty } else { ty.elem().expect("append gives a slice") }),
            });
        }
        self.at(expr.pos);
        match values[..] {
            [slice] => slice,
            _ => self.code.emit(if spread { Op::AppendSlice } else { Op::Append(Placement::Open) }, &values, ty),
        }
    }

    /// The arguments for [`Emitter::builtin_statement`].
    pub fn builtin_arguments(&mut self, builtin: Builtin, args: &'a [Expr]) -> Values {
        let mut values = Values::new();
        for arg in self.arguments(args) {
            if matches!(builtin, Builtin::Print | Builtin::Println) {
                self.require_printable(self.arg_type(arg), args[values.len().min(args.len() - 1)].start);
            }
            values.push(match (builtin, values.first()) {
                (Builtin::Panic, _) => self.arg_as(arg, Type::any()),
                (Builtin::Delete, Some(&map)) => self.arg_as(arg, self.code.key_type(map)),
                _ => self.arg_value(arg),
            });
        }
        values
    }
}

impl Emitter {
    pub fn builtin_statement(&mut self, builtin: Builtin, args: &[Value]) -> Value {
        match builtin {
            Builtin::Copy => self.emit(Op::CopySlice, args, Type::int()),
            Builtin::Recover => self.emit(Op::Recover, &[], Type::any()),
            Builtin::Close => self.effect(Op::Close, args),
            Builtin::Delete => self.effect(Op::MapDelete, args),
            Builtin::Clear if matches!(self.ty(args[0]).under(), Kind::Map(..)) => self.effect(Op::MapClear, args),
            Builtin::Clear => self.effect(Op::ClearSlice, args),
            Builtin::Print | Builtin::Println => self.print(args, builtin == Builtin::Println),
            Builtin::Panic => {
                self.exit(Exit::Panic(args[0]));
                self.zero(Type::void())
            }
            _ => unreachable!("{} is no statement", builtin.name()),
        }
    }

    /// `append(slice, make([]E, count)...)`, without the second slice.
    fn extend(&mut self, slice: Value, count: Value) -> Value {
        let ty = self.ty(slice);
        let is_negative = self.compare_with(Compare::Lt, count, 0);
        self.when(is_negative, |code| code.throw(Routine::PanicMakeLen, &[]));
        let (old_len, old_cap) = (self.len(slice), self.cap(slice));
        let len = self.binary(Binary::Add, old_len, count);
        let room = self.binary(Binary::Sub, old_cap, old_len);
        let must_grow = self.compare(Compare::Gt, count, room);
        let storage = self.new_register(slice);
        self.when(must_grow, |code| {
            // Appending nothing tells escape analysis that the elements may move to the heap.
            let nothing = code.zero(ty);
            let slice = code.emit(Op::AppendSlice, &[slice, nothing], ty);
            let data = code.data(slice);
            let data = code.retype(data, Type::unsafe_pointer());
            let descriptor = code.emit(Op::TypeDescriptor(code.elem(slice)), &[], Type::unsafe_pointer());
            let grown = code.emit(Op::CallRuntime(Routine::GrowSlice), &[data, len, old_cap, count, descriptor], ty);
            code.write(storage, grown);
        });
        let storage = self.read(storage);
        let (start, cap) = (self.int(0), self.cap(storage));
        let added = self.emit(Op::Slice, &[storage, old_len, len, cap], ty);
        self.effect(Op::ClearSlice, &[added]);
        self.emit(Op::Slice, &[storage, start, len, cap], ty)
    }

    /// `unsafe.Slice` and `unsafe.String`: the elements must end before the address space does.
    fn checked_header(&mut self, pointer: Value, len: Value, ty: Type) -> Value {
        let (bad_len, nil_pointer) = match ty.is_string() {
            true => (Routine::PanicUnsafeStringLen, Routine::PanicUnsafeStringNil),
            false => (Routine::PanicUnsafeSliceLen, Routine::PanicUnsafeSliceNil),
        };
        let is_negative = self.compare_with(Compare::Lt, len, 0);
        self.when(is_negative, |code| code.throw(bad_len, &[]));
        let address = self.retype(pointer, Type::unsafe_pointer());
        let address = self.convert(address, Type::uintptr());
        let mut room = self.emit(Op::Unary(Unary::Neg), &[address], Type::uintptr());
        let size = self.elem(pointer).size();
        if size > 1 {
            let size = self.integer(size, Type::uintptr());
            room = self.binary(Binary::Div, room, size);
        }
        let count = self.convert(len, Type::uintptr());
        let overflows = self.compare(Compare::Gt, count, room);
        self.when(overflows, |code| {
            let is_nil = code.is_nil(pointer);
            code.when(is_nil, |code| code.throw(nil_pointer, &[]));
            code.throw(bad_len, &[]);
        });
        let header = [pointer, len, len];
        self.emit(Op::Header, if ty.is_string() { &header[..2] } else { &header }, ty)
    }
}
