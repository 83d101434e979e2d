//! Builds functions by hand, links them without a runtime, and runs them.

use std::process::Command;

use gantry_base::Symbol;
use gantry_cranelift::Cranelift;
use gantry_lir::*;
use gantry_object::{Atom, AtomKind, Linkage, Packed, PointerMask, Reloc, RelocKind};

pub struct Builder {
    pub function: Function,
    pub block: Block,
}

impl Builder {
    pub fn new(name: &str, params: &[Scalar], results: &[Scalar]) -> (Builder, Vec<Value>) {
        let mut function = Function {
            name: name.into(),
            linkage: Linkage::Unique,
            attributes: Attributes::default(),
            results: results.into(),
            values: Default::default(),
            blocks: Default::default(),
            order: Vec::new(),
            slots: Default::default(),
            frames: Vec::new(),
            debug: Default::default(),
        };
        let params: Vec<Value> = params.iter().map(|&scalar| function.values.push(scalar)).collect();
        let block = function.blocks.push(BlockData { params: params[..].into(), ..BlockData::default() });
        function.order.push(block);
        (Builder { function, block }, params)
    }

    pub fn new_block(&mut self) -> Block {
        self.block = self.function.blocks.push(BlockData::default());
        self.function.order.push(self.block);
        self.block
    }

    pub fn emit(&mut self, op: Op, args: &[Value], results: &[Scalar]) -> Vec<Value> {
        let results: Vec<Value> = results.iter().map(|&scalar| self.function.values.push(scalar)).collect();
        let inst = Inst { op, args: args.into(), results: results[..].into(), site: Default::default() };
        self.function.blocks[self.block].insts.push(inst);
        results
    }

    pub fn op(&mut self, op: Op, args: &[Value], result: Scalar) -> Value {
        self.emit(op, args, &[result])[0]
    }

    pub fn constant(&mut self, bits: u64, scalar: Scalar) -> Value {
        self.op(Op::Const(bits), &[], scalar)
    }

    pub fn call(&mut self, name: &str, args: &[Value], results: &[Scalar]) -> Vec<Value> {
        self.emit(Op::Call(name.into(), CallKind::Normal), args, results)
    }

    /// Prints the value's bits.
    pub fn report(&mut self, value: Value) {
        let word = self.function.slots.push(SlotData { size: 8, align: 8, ..SlotData::default() });
        let address = self.op(Op::SlotAddress(word), &[], Scalar::Ptr);
        self.emit(Op::Clear { size: 8, pointers: false }, &[address], &[]);
        self.emit(Op::Store { offset: 0, access: Access::Normal }, &[address, value], &[]);
        self.call("print", &[address], &[]);
    }

    pub fn returns(&mut self, values: &[Value]) {
        self.function.blocks[self.block].exit = Exit::Return(values.into());
    }

    pub fn finish(mut self, values: &[Value]) -> Function {
        self.returns(values);
        self.function
    }
}

pub fn variable(name: &str, bytes: Vec<u8>) -> Atom {
    let (size, kind) = (bytes.len() as u64, AtomKind::Variable(PointerMask::default()));
    Atom { name: name.into(), linkage: Linkage::Unique, align: 8, size, bytes, relocs: Vec::new(), kind }
}

fn machine_code(name: &str, parts: &[&[u8]], references: &[(u32, &str, i64)]) -> Atom {
    let reloc = |&(offset, target, addend): &(u32, &str, i64)| Reloc {
        offset,
        kind: RelocKind::Relative32,
        target: Symbol::new(target),
        addend: addend - 4,
    };
    let relocs = references.iter().map(reloc).collect();
    Atom { relocs, kind: AtomKind::Code(Box::default()), ..variable(name, parts.concat()) }
}

/// Runs `main` with `%fs` at `thread` plus 8, and returns the words that it printed.
pub fn run(functions: Vec<Function>) -> Vec<u64> {
    let entry: [&[u8]; 4] = [
        &[0x48, 0x8d, 0x35, 0, 0, 0, 0],                           // lea thread+8, %rsi
        &[0xbf, 0x02, 0x10, 0, 0, 0xb8, 158, 0, 0, 0, 0x0f, 0x05], // arch_prctl(ARCH_SET_FS)
        &[0xe8, 0, 0, 0, 0],                                       // call main
        &[0x31, 0xff, 0xb8, 60, 0, 0, 0, 0x0f, 0x05],              // exit(0)
    ];
    // write(1, %rdi, 8)
    let print = [0x48, 0x89, 0xfe, 0xbf, 1, 0, 0, 0, 0xba, 8, 0, 0, 0, 0xb8, 1, 0, 0, 0, 0x0f, 0x05, 0xc3];
    let morestack: [&[u8]; 2] = [
        &[0x4c, 0x01, 0x1d, 0, 0, 0, 0], // add %r11, diverted
        &[0x48, 0xff, 0x04, 0x24, 0xc3], // incq (%rsp); ret
    ];
    let data = vec![
        machine_code(gantry_contract::amd64::MACHINE.entry, &entry, &[(3, "thread", 8), (20, "main", 0)]),
        machine_code("print", &[&print], &[]),
        machine_code("__morestack", &morestack, &[(3, "diverted", 0)]),
        variable("thread", vec![0; 256]),
        variable("diverted", vec![0; 8]),
        variable("counting", (0..=255).collect()),
    ];
    let code =
        Cranelift::new(Default::default(), true).generate(Module { name: "test".into(), functions, data }).unwrap();
    let packed = gantry_object::pack(&code.atoms);
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("program");
    // A process that another test forks while the file is open for writing would keep it from running.
    static ALONE: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _alone = ALONE.lock();
    gantry_link::link(
        &gantry_link::Program { objects: &vec![Packed::new(&packed).unwrap()], ..Default::default() },
        &path,
    )
    .unwrap();
    let output = Command::new(&path).output().unwrap();
    assert!(output.status.success(), "{}", output.status);
    output.stdout.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect()
}
