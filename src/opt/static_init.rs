//! Moves into static data what inlining shows to be constant in a package's initialiser, such as `errors.New("x")`.
//!
//! The program then starts sooner, and the linker can drop the variables that it does not use. A static object is never
//! freed, and keeps alive all that it comes to point to. So an object is static only where it is with gc too: in the
//! result of a formula whose arguments are constants or variables.

use cranelift_entity::SecondaryMap;
use gantry_base::{Map, Set, Site, Symbol};
use gantry_ssa::{
    Block, Dominators, Exit, FuncRef, Function, Global, GlobalDef, GlobalKind, Inst, Op, Piece, Value, Values,
};
use gantry_types::{POINTER_SIZE, Type};

use crate::simplify::{self, constant};

/// A larger object stays on the heap, where the collector can free it.
const MAX_OBJECT_SIZE: u64 = 1024;

/// Static contents, whose pointers may lead to what has no symbol yet.
#[derive(Default)]
struct Image(Vec<(u64, Part)>);

enum Part {
    Piece(Piece),
    /// The address of the object that this `Alloc` makes.
    Object(Value),
    /// The address of an interface's copy of a value of this type.
    Boxed(Type, Image),
}

/// An allocation, and the constant stores that come before anything else can see it.
#[derive(Default)]
struct Object {
    image: Image,
    stores: Vec<Value>,
    written: Vec<std::ops::Range<u64>>,
    is_visible: bool,
}

struct Folder<'a> {
    function: &'a mut Function,
    globals: &'a mut Vec<GlobalDef>,
    definitions: Map<Symbol, usize>,
    objects: Map<Value, Object>,
    folded: Set<Value>,
    /// By frame: whether what it allocates may be static.
    static_frames: Vec<bool>,
    /// The variables whose contents are known, as long as nothing that stays in the function can have changed them.
    copyable: Option<&'a Set<Symbol>>,
    /// The definition that each load of such a variable reads.
    copies: Map<Value, usize>,
}

/// A call in an initialiser, before inlining.
pub struct Call {
    pub callee: FuncRef,
    site: Site,
    /// Its arguments are constants or variables, and its result goes to no other call.
    pub is_plain: bool,
}

pub fn calls(function: &Function) -> Vec<Call> {
    let insts =
        || function.blocks.values().flat_map(|block| &block.insts).map(|&value| (value, &function.values[value]));
    let mut is_constant = SecondaryMap::<Value, bool>::new();
    let mut is_passed_on = SecondaryMap::<Value, bool>::new();
    for (value, inst) in insts() {
        use Op::*;
        let is_data = matches!(inst.op, Int(_) | Float(_) | String(_) | Zero | Global(_) | Closure(..));
        let is_wrapping = matches!(inst.op, Retype | Compose | MakeInterface(_) | Load);
        is_constant[value] = (is_data || is_wrapping) && inst.args.iter().all(|&arg| is_constant[arg]);
    }
    for (value, inst) in insts().rev() {
        if matches!(inst.op, Op::Call(_) | Op::CallValue | Op::CallMethod(_)) || is_passed_on[value] {
            inst.args.iter().for_each(|&arg| is_passed_on[arg] = true);
        }
    }
    let call = |(value, inst): (Value, &Inst)| {
        let Op::Call(callee) = inst.op else { return None };
        let is_plain = !is_passed_on[value] && inst.args.iter().all(|&arg| is_constant[arg]);
        Some(Call { callee, site: inst.site, is_plain })
    };
    insts().filter_map(call).collect()
}

fn static_frames(function: &Function, dynamic: &[Call]) -> Vec<bool> {
    let dynamic: Set<(Symbol, Site)> = dynamic.iter().map(|call| (call.callee.source_name(), call.site)).collect();
    let mut frames: Vec<bool> = Vec::with_capacity(function.frames.len());
    for frame in &function.frames {
        frames.push(match frame.caller {
            None => false,
            Some(site) if site.frame == 0 => !dynamic.contains(&(frame.function, site)),
            Some(site) => frames[site.frame as usize],
        });
    }
    frames
}

/// `globals` are the package's variables, which `function` initialises. What the `dynamic` calls make stays on the heap.
pub fn fold(function: &mut Function, globals: &mut Vec<GlobalDef>, copyable: &Set<Symbol>, dynamic: &[Call]) {
    let order = function.reverse_postorder();
    let runs_once = blocks_that_run_once(function, &order);
    let variables = globals.iter().enumerate().filter(|(_, definition)| definition.kind == GlobalKind::Variable);
    let definitions = variables.map(|(index, definition)| (definition.global.symbol, index)).collect();
    let static_frames = static_frames(function, dynamic);
    let mut folder = Folder {
        function,
        globals,
        definitions,
        objects: Map::default(),
        folded: Set::default(),
        static_frames,
        copyable: Some(copyable),
        copies: Map::default(),
    };
    for &block in &order {
        for value in folder.function.blocks[block].insts.clone() {
            folder.visit(value, runs_once[block]);
        }
        let uses: Values = folder.function.blocks[block].exit.uses().collect();
        uses.into_iter().for_each(|value| folder.reveal(value));
    }
    let folded = folder.folded;
    if !folded.is_empty() {
        function.blocks.values_mut().for_each(|block| block.insts.retain(|value| !folded.contains(value)));
        globals.iter_mut().for_each(|definition| definition.contents.sort_by_key(|piece| piece.0));
        simplify::run(function);
    }
}

/// Whether calling the function has no effect.
pub fn does_nothing(function: &Function) -> bool {
    let order = function.reverse_postorder();
    let blocks = || order.iter().map(|&block| &function.blocks[block]);
    blocks().flat_map(|block| &block.insts).all(|&value| matches!(function.values[value].op, Op::Note(_)))
        && blocks().all(|block| matches!(block.exit, Exit::Jump(_) | Exit::Return(_)))
        && blocks().any(|block| matches!(block.exit, Exit::Return(_)))
}

fn only_makes_a_value(op: &Op) -> bool {
    use Op::*;
    let is_constant = matches!(op, Int(_) | Float(_) | String(_) | Zero | Global(_) | Closure(..) | Note(_));
    is_constant || matches!(op, Compose | Header | MakeInterface(_) | Concat(_) | Alloc(_) | Load)
}

/// Those on every path to the return, that no edge leads back across.
fn blocks_that_run_once(function: &Function, order: &[Block]) -> SecondaryMap<Block, bool> {
    let mut runs_once = SecondaryMap::new();
    let Some(&end) = order.iter().find(|&&block| matches!(function.blocks[block].exit, Exit::Return(_))) else {
        return runs_once;
    };
    let dominators = Dominators::new(function, order);
    let mut rank = SecondaryMap::<Block, usize>::new();
    order.iter().enumerate().for_each(|(index, &block)| rank[block] = index);
    let mut earliest_target = usize::MAX;
    for &block in order.iter().rev() {
        let targets = function.blocks[block].exit.successors().into_iter().map(|to| rank[to]);
        earliest_target = targets.fold(earliest_target, usize::min);
        runs_once[block] = earliest_target > rank[block] && dominators.dominates(block, end);
    }
    runs_once
}

impl Folder<'_> {
    fn visit(&mut self, value: Value, runs_once: bool) {
        let Inst { op, args, ty, site } = self.function.values[value].clone();
        let is_small = || ty.pointee().is_some_and(|ty| (1..=MAX_OBJECT_SIZE).contains(&ty.size()));
        match op {
            Op::Alloc(_) if runs_once && self.static_frames[site.frame as usize] && is_small() => {
                self.objects.insert(value, Object::default());
            }
            Op::Store => {
                self.reveal(args[1]);
                if !runs_once || self.fold_store(value, args[0], args[1]).is_none() {
                    self.reveal(args[0]);
                    self.copyable = None;
                }
            }
            Op::Load if let Some(definition) = self.copyable_definition(args[0], ty) => {
                self.copies.insert(value, definition);
            }
            Op::Copy
                if let Some(ty) = self.function.values[args[1]].ty.pointee()
                    && let Some(source) = self.copyable_definition(args[1], ty)
                    && let (base, offset) = self.locate(args[0])
                    && let Some(target) = self.initialized_by(value, base).filter(|_| runs_once) =>
            {
                self.write(target, self.contents(source, offset));
                self.folded.insert(value);
            }
            Op::NilCheck => {}
            _ if self.step(value).is_some() => {}
            _ => {
                args.into_iter().for_each(|arg| self.reveal(arg));
                if !only_makes_a_value(&op) {
                    self.copyable = None;
                }
            }
        }
    }

    fn copyable_definition(&self, address: Value, ty: Type) -> Option<usize> {
        let Op::Global(global) = self.function.values[address].op else { return None };
        let is_known = self.copyable?.contains(&global.symbol) && global.ty == ty;
        is_known.then(|| self.definitions[&global.symbol])
    }

    fn contents(&self, definition: usize, offset: u64) -> Image {
        let pieces = self.globals[definition].contents.iter();
        Image(pieces.map(|(at, piece)| (offset + at, Part::Piece(piece.clone()))).collect())
    }

    /// The definition of the variable at `base`. Outside inlined code, a store to one is its only initialisation.
    fn initialized_by(&self, store: Value, base: Value) -> Option<usize> {
        let Op::Global(global) = self.function.values[base].op else { return None };
        let is_inlined = self.function.values[store].site.frame != 0;
        if is_inlined { None } else { self.definitions.get(&global.symbol).copied() }
    }

    /// The address that this one is a constant distance from.
    fn step(&self, address: Value) -> Option<(Value, u64)> {
        let inst = &self.function.values[address];
        let &base = inst.args.first()?;
        let pointee = self.function.values[base].ty.pointee();
        let offset = match inst.op {
            Op::Retype => 0,
            Op::FieldAddr(index) => pointee?.field_offset(index as usize),
            Op::IndexAddr => constant(self.function, inst.args[1])?.checked_mul(pointee?.elem()?.size())?,
            Op::PtrAdd => constant(self.function, inst.args[1])?,
            _ => return None,
        };
        (offset <= u32::MAX.into()).then_some((base, offset))
    }

    fn locate(&self, address: Value) -> (Value, u64) {
        let steps = std::iter::successors(Some((address, 0)), |&(address, offset)| {
            self.step(address).map(|(base, step)| (base, offset + step))
        });
        steps.last().expect("it starts with the address")
    }

    /// Notes that other code may reach what the value points into.
    fn reveal(&mut self, value: Value) {
        if let Some(object) = self.objects.get_mut(&self.locate(value).0) {
            object.is_visible = true;
        }
    }

    fn fold_store(&mut self, store: Value, address: Value, value: Value) -> Option<()> {
        let (base, offset) = self.locate(address);
        let range = offset..offset + self.function.values[value].ty.size();
        let mut image = Image::default();
        self.describe(value, offset, &mut image)?;
        if let Op::Global(_) = self.function.values[base].op {
            let definition = self.initialized_by(store, base)?;
            self.write(definition, image);
            self.folded.insert(store);
            return Some(());
        }
        let size = self.function.values[base].ty.pointee()?.size();
        let object = self.objects.get_mut(&base).filter(|object| !object.is_visible && range.end <= size)?;
        if object.written.iter().any(|other| other.start < range.end && range.start < other.end) {
            return None;
        }
        object.written.push(range);
        object.stores.push(store);
        object.image.0.extend(image.0);
        Some(())
    }

    /// Adds the value to the image, if it is static.
    fn describe(&self, value: Value, offset: u64, image: &mut Image) -> Option<()> {
        let Inst { op, args, ty, .. } = &self.function.values[value];
        let bytes = |bits: u64| Piece::Bytes(bits.to_le_bytes()[..ty.size() as usize].to_vec());
        let piece = match *op {
            Op::Zero => return Some(()),
            Op::Retype => return self.describe(args[0], offset, image),
            Op::Load => {
                image.0.extend(self.contents(*self.copies.get(&value)?, offset).0);
                return Some(());
            }
            Op::Int(bits) => bytes(bits),
            Op::Float(bits) if ty.size() == 4 => bytes((f64::from_bits(bits) as f32).to_bits().into()),
            Op::Float(bits) => bytes(bits),
            Op::String(_) | Op::Concat(_) if ty.is_string() => Piece::String(self.text(value)?.into()),
            Op::Global(global) => Piece::Address(global, 0),
            Op::Closure(func, _) if args.is_empty() => Piece::Func(func),
            Op::Alloc(_) if self.objects.contains_key(&value) => {
                image.0.push((offset, Part::Object(value)));
                return Some(());
            }
            Op::Compose if ty.as_struct().is_some() => {
                let mut fields = args.iter().zip(ty.field_offsets());
                return fields.try_for_each(|(&field, at)| self.describe(field, offset + at, image));
            }
            Op::Header => {
                let mut words = args.iter().zip(0..);
                return words.try_for_each(|(&word, index)| self.describe(word, offset + index * POINTER_SIZE, image));
            }
            Op::MakeInterface(_) => {
                let concrete = self.function.values[args[0]].ty;
                if concrete.is_direct_interface() {
                    self.describe(args[0], offset + POINTER_SIZE, image)?;
                } else {
                    let mut copy = Image::default();
                    self.describe(args[0], 0, &mut copy)?;
                    image.0.push((offset + POINTER_SIZE, Part::Boxed(concrete, copy)));
                }
                Piece::InterfaceTab { concrete, interface: *ty }
            }
            _ => return None,
        };
        image.0.push((offset, Part::Piece(piece)));
        Some(())
    }

    fn text(&self, value: Value) -> Option<Vec<u8>> {
        let inst = &self.function.values[value];
        match &inst.op {
            Op::String(bytes) => Some(bytes.to_vec()),
            Op::Concat(_) => {
                let text = inst.args.iter().map(|&term| self.text(term)).collect::<Option<Vec<_>>>()?.concat();
                (text.len() as u64 <= MAX_OBJECT_SIZE).then_some(text)
            }
            _ => None,
        }
    }

    fn write(&mut self, definition: usize, image: Image) {
        for (offset, part) in image.0 {
            let piece = match part {
                Part::Piece(piece) => piece,
                Part::Object(alloc) => Piece::Address(self.make_static(alloc), 0),
                Part::Boxed(ty, copy) => Piece::Address(self.define(ty, copy), 0),
            };
            self.globals[definition].contents.push((offset, piece));
        }
    }

    /// Turns an allocation into a variable. An object cannot lead back to itself, since storing its address reveals it.
    fn make_static(&mut self, alloc: Value) -> Global {
        if let Op::Global(global) = self.function.values[alloc].op {
            return global;
        }
        let object = self.objects.remove(&alloc).expect("it was described as an object");
        self.folded.extend(object.stores);
        let ty = self.function.values[alloc].ty.pointee().expect("an allocation is a pointer");
        let global = self.define(ty, object.image);
        self.function.values[alloc].op = Op::Global(global);
        global
    }

    fn define(&mut self, ty: Type, image: Image) -> Global {
        let definition = self.globals.len();
        let global = Global {
            symbol: Symbol::new(&format!("{}..fold_{definition}", self.function.id.symbol())),
            ty,
            instance: None,
        };
        self.globals.push(GlobalDef { global, kind: GlobalKind::Variable, contents: Vec::new() });
        self.write(definition, image);
        global
    }
}
