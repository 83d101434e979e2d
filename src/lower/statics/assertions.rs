//! Assertions to interfaces and switches among them, each with the cache that the runtime fills for it.

use gantry_base::{Digest, Symbol, sym};
use gantry_contract::layout::{
    assert_cache, assert_entry, assertion, descriptor, interface_switch, switch_cache, switch_entry,
};
use gantry_contract::symbol::{CACHED_ASSERT, CACHED_SWITCH, Shared};
use gantry_contract::{Routine, Variable};
use gantry_lir::{Atomic, Binary, Block, Compare, Op, Scalar};
use gantry_object::{AtomKind, Linkage, PointerMask};
use gantry_types::Type;

use super::{Data, Statics};
use crate::abi::WORD;
use crate::emit::{Builder, Operand};

// One search serves both kinds of cache.
const _: () = assert!(assertion::CACHE == interface_switch::CACHE && assert_entry::TYPE == switch_entry::TYPE);
const _: () = assert!(assert_cache::MASK == switch_cache::MASK && assert_cache::ENTRIES == switch_cache::ENTRIES);

/// Goes on with the entry for a type that is not nil, or else to `miss`.
fn search_cache(b: &mut Builder, (owner, entry_size): (Operand, u64), ty: Operand, miss: Block) -> Operand {
    let (probe, other, found) = (b.block(), b.cold_block(), b.block());
    let cache_field = b.offset(owner, assertion::CACHE);
    let cache = b.value(Op::Atomic(Atomic::Load), &[cache_field], Scalar::Ptr);
    let mask = b.load(Scalar::I64, cache, assert_cache::MASK);
    let hash = b.load(Scalar::I32, ty, descriptor::HASH);
    let hash = b.resize(hash, Scalar::I64, false);
    let index = b.param(probe, Scalar::I64);
    b.jump((probe, &[hash]));

    b.switch_to(probe);
    let wrapped = b.binary(Binary::And, index, mask);
    let offset = b.with(Binary::Mul, wrapped, entry_size);
    let entry = b.ptr_add(cache, offset);
    let entry = b.offset(entry, assert_cache::ENTRIES);
    let cached_type = b.load(Scalar::Ptr, entry, assert_entry::TYPE);
    let is_wanted = b.compare(Compare::Eq, cached_type, ty);
    b.branch(is_wanted, (found, &[]), (other, &[]));

    b.switch_to(other);
    let occupied = b.is_nonzero(cached_type);
    let next = b.with(Binary::Add, index, 1);
    b.branch(occupied, (probe, &[next]), (miss, &[]));
    b.switch_to(found);
    entry
}

impl Statics {
    fn with_cache(&mut self, name: Symbol, empty: Variable, fill: impl FnOnce(&mut Statics, &mut Data)) -> Operand {
        if self.claimed.insert(name) {
            let mut data = Data::default();
            data.at(assertion::CACHE).push_pointer(empty.symbol());
            fill(self, &mut data);
            self.define(name, Linkage::Mergeable, AtomKind::Variable(PointerMask(vec![1])), data.len(), WORD, data);
        }
        Operand::address(name)
    }

    /// An `abi.TypeAssert`, which all assertions to the interface share.
    pub fn assertion(&mut self, interface: Type, can_fail: bool) -> Operand {
        let name = Shared::Assertion { can_fail }.named(interface.link_string());
        self.with_cache(name, Variable::EmptyAssertCache, |statics, data| {
            data.at(assertion::INTERFACE).push_pointer(statics.descriptor(interface));
            data.at(assertion::CAN_FAIL).push_word(can_fail.into());
        })
    }

    /// An `abi.InterfaceSwitch`, which all switches with these cases share.
    pub fn interface_switch(&mut self, cases: &[Type]) -> Operand {
        let names = Vec::from_iter(cases.iter().map(|case| case.link_string().to_string()));
        self.with_cache(Shared::Switch.named(Digest::of(&names)), Variable::EmptySwitchCache, |statics, data| {
            data.at(interface_switch::COUNT).push_word(cases.len() as u64);
            let data = data.at(interface_switch::CASES);
            cases.iter().for_each(|&case| data.push_pointer(statics.descriptor(case)));
        })
    }

    /// Like `runtime.typeAssert`, which it calls only if the cache does not have the type.
    pub fn cached_assert_function(&mut self) -> Symbol {
        self.helper(sym!(CACHED_ASSERT), &[Scalar::Ptr], |_, b| {
            let [assertion, ty] = [Scalar::Ptr; 2].map(|scalar| b.param(b.current(), scalar));
            let (miss, empty) = (b.cold_block(), b.block());
            let has_type = b.is_nonzero(ty);
            b.continue_if(has_type, (empty, &[]));
            let entry = search_cache(b, (assertion, assert_entry::SIZE), ty, miss);
            let itab = b.load(Scalar::Ptr, entry, assert_entry::ITAB);
            b.ret(&[itab]);

            // The runtime may have a nil type only to panic: now and then it would put one in the cache, and crash.
            b.switch_to(empty);
            let can_fail = b.load(Scalar::I64, assertion, assertion::CAN_FAIL);
            let can_fail = b.is_nonzero(can_fail);
            b.continue_if(can_fail, (miss, &[]));
            b.ret(&[Operand::NIL]);

            b.switch_to(miss);
            let itab = b.call(Routine::TypeAssert, &[assertion, ty]);
            b.ret(&itab);
        })
    }

    /// The same for `runtime.interfaceSwitch`. A nil type is of no case.
    pub fn cached_switch_function(&mut self) -> Symbol {
        self.helper(sym!(CACHED_SWITCH), &[Scalar::I64, Scalar::Ptr], |_, b| {
            let [switch, ty] = [Scalar::Ptr; 2].map(|scalar| b.param(b.current(), scalar));
            let (miss, empty) = (b.cold_block(), b.block());
            let has_type = b.is_nonzero(ty);
            b.continue_if(has_type, (empty, &[]));
            let entry = search_cache(b, (switch, switch_entry::SIZE), ty, miss);
            let found =
                [b.load(Scalar::I64, entry, switch_entry::CASE), b.load(Scalar::Ptr, entry, switch_entry::ITAB)];
            b.ret(&found);

            b.within(empty, |b| b.ret(&[Operand::word(u64::MAX), Operand::NIL]));
            b.switch_to(miss);
            let found = b.call(Routine::InterfaceSwitch, &[switch, ty]);
            b.ret(&found);
        })
    }
}
