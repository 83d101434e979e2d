//! The calls of LLVM's C interface that inkwell lacks, or leaves unsafe.

use std::ffi::CString;
use std::ptr::null_mut;

use inkwell::builder::{Builder, BuilderError};
use inkwell::context::Context;
use inkwell::llvm_sys::{comdat, core, support};
use inkwell::module::Module;
use inkwell::types::{FunctionType, IntType};
use inkwell::values::{ArrayValue, AsValueRef, CallSiteValue, FunctionValue, GlobalValue, IntValue, PointerValue};

/// Sets LLVM's global options. Call it once, before any pass runs.
pub fn set_options(options: &[&str]) {
    let words: Vec<CString> = ["gantry"].iter().chain(options).filter_map(|&word| CString::new(word).ok()).collect();
    let pointers: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
    // SAFETY: the array holds as many C strings as it says, and they outlive the call.
    unsafe { support::LLVMParseCommandLineOptions(pointers.len() as i32, pointers.as_ptr(), c"".as_ptr()) }
}

pub fn discard_value_names(context: &Context) {
    // SAFETY: the context is alive.
    unsafe { core::LLVMContextSetDiscardValueNames(context.raw(), 1) }
}

/// Without this, LLVM ends the process at an error in what it reads or links.
pub fn ignore_diagnostics(context: &Context) {
    extern "C" fn ignore(_: inkwell::llvm_sys::prelude::LLVMDiagnosticInfoRef, _: *mut std::ffi::c_void) {}
    // SAFETY: the context is alive, and the handler uses no argument.
    unsafe { core::LLVMContextSetDiagnosticHandler(context.raw(), Some(ignore), null_mut()) }
}

/// The module as bitcode without a summary.
pub fn bitcode(module: &Module) -> Vec<u8> {
    contents(&module.write_bitcode_to_memory()).to_vec()
}

/// The bytes of a buffer, without the NUL that follows them.
pub fn contents<'a>(buffer: &'a inkwell::memory_buffer::MemoryBuffer) -> &'a [u8] {
    // SAFETY: the buffer owns these bytes for as long as it is borrowed.
    unsafe {
        let buffer = buffer.as_mut_ptr();
        std::slice::from_raw_parts(core::LLVMGetBufferStart(buffer).cast(), core::LLVMGetBufferSize(buffer))
    }
}

/// `pointer + offset`, which may leave the object.
pub fn add_offset<'c>(
    builder: &Builder<'c>,
    byte: IntType<'c>,
    pointer: PointerValue<'c>,
    offset: IntValue<'c>,
) -> Result<PointerValue<'c>, BuilderError> {
    // SAFETY: one index into bytes is always well formed.
    unsafe { builder.build_gep(byte, pointer, &[offset], "") }
}

pub fn add_constant_offset<'c>(byte: IntType<'c>, pointer: PointerValue<'c>, offset: IntValue<'c>) -> PointerValue<'c> {
    // SAFETY: one index into bytes is always well formed.
    unsafe { pointer.const_gep(byte, &[offset]) }
}

pub fn called_type<'c>(call: CallSiteValue<'c>) -> FunctionType<'c> {
    // SAFETY: the value is a live call, and each call has a function type.
    unsafe { FunctionType::new(core::LLVMGetCalledFunctionType(call.as_value_ref())) }
}

/// These bytes come first in the function's code.
pub fn set_prologue_data<'c>(function: FunctionValue<'c>, data: ArrayValue<'c>) {
    // SAFETY: both are alive in one context, and the data is a constant.
    unsafe { core::LLVMSetPrologueData(function.as_value_ref(), data.as_value_ref()) }
}

pub fn leave_comdat(global: GlobalValue) {
    // SAFETY: the global is alive, and null stands for no COMDAT.
    unsafe { comdat::LLVMSetComdat(global.as_value_ref(), null_mut()) }
}

pub fn remove_initializer(variable: GlobalValue) {
    // SAFETY: the global is a live variable, and null stands for no initialiser.
    unsafe { core::LLVMSetInitializer(variable.as_value_ref(), null_mut()) }
}

/// Leaves a declaration.
pub fn remove_body(function: FunctionValue) {
    let blocks = function.get_basic_blocks();
    // SAFETY: each instruction loses its users before it is erased, and each block its branches.
    unsafe {
        for inst in Vec::from_iter(blocks.iter().flat_map(|block| block.get_instructions())) {
            let inst = inst.as_value_ref();
            if !core::LLVMGetFirstUse(inst).is_null() {
                core::LLVMReplaceAllUsesWith(inst, core::LLVMGetPoison(core::LLVMTypeOf(inst)));
            }
            core::LLVMInstructionEraseFromParent(inst);
        }
        blocks.iter().for_each(|block| core::LLVMDeleteBasicBlock(block.as_mut_ptr()));
        core::LLVMGlobalClearMetadata(function.as_value_ref());
    }
    function.set_linkage(inkwell::module::Linkage::External);
}
