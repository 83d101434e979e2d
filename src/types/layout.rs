//! Sizes, alignments, offsets and pointer positions, as gc lays types out on amd64.

use crate::{Basic, Field, Kind, Type};

pub const POINTER_SIZE: u64 = 8;
/// The size of the largest variable or table outside the heap. The limit is gc's.
pub const MAX_SYMBOL_BYTES: u64 = 2_000_000_000;

/// No value may be this large.
const SIZE_LIMIT: u64 = 1 << 50;

#[derive(Clone, Copy)]
pub(crate) struct Layout {
    size: u64,
    align: u64,
    too_large: bool,
    not_in_heap: bool,
    offsets: &'static [u64],
}

impl Layout {
    const fn plain(size: u64, align: u64) -> Layout {
        Layout { size, align, too_large: false, not_in_heap: false, offsets: &[] }
    }

    const fn words(count: u64) -> Layout {
        Layout::plain(count * POINTER_SIZE, POINTER_SIZE)
    }

    fn of_members(members: impl Iterator<Item = Type>) -> Option<Layout> {
        let mut whole = Layout::plain(0, 1);
        let mut offsets = Vec::new();
        for member in members {
            let member = member.try_layout()?;
            let offset = align_up(whole.size, member.align);
            offsets.push(offset);
            whole.size = offset.saturating_add(member.size);
            whole.align = whole.align.max(member.align);
            whole.too_large |= member.too_large;
            whole.not_in_heap |= member.not_in_heap;
        }
        // The address of an empty last field must not point to the next object.
        if whole.size > 0 && offsets.last() == Some(&whole.size) {
            whole.size = whole.size.saturating_add(1);
        }
        Some(Layout { size: align_up(whole.size, whole.align), offsets: offsets.leak(), ..whole })
    }
}

fn align_up(offset: u64, align: u64) -> u64 {
    offset.checked_next_multiple_of(align).unwrap_or(u64::MAX)
}

impl Basic {
    /// An untyped kind has the size of its default type.
    pub fn size(self) -> u64 {
        match self.default_type() {
            Basic::Bool | Basic::Int8 | Basic::Uint8 => 1,
            Basic::Int16 | Basic::Uint16 => 2,
            Basic::Int32 | Basic::Uint32 | Basic::Float32 => 4,
            Basic::Int64 | Basic::Uint64 | Basic::Float64 | Basic::Complex64 => 8,
            Basic::Complex128 => 16,
            Basic::String => 2 * POINTER_SIZE,
            _ => POINTER_SIZE,
        }
    }

    fn align(self) -> u64 {
        if self.is_complex() { self.size() / 2 } else { self.size().min(POINTER_SIZE) }
    }
}

impl Type {
    /// `None` if it rests on a type parameter, or on a type that is incomplete or contains itself.
    fn try_layout(self) -> Option<&'static Layout> {
        if let Some(known) = self.plain().0.layout.get() {
            return Some(known);
        }
        let mut layout = match self.kind() {
            Kind::Basic(basic) => Layout::plain(basic.size(), basic.align()),
            Kind::Pointer(_) | Kind::Map(..) | Kind::Chan(..) | Kind::Func(_) => Layout::words(1),
            Kind::Interface(_) => Layout::words(2),
            Kind::Slice(_) => Layout::words(3),
            Kind::Array(elem, len) => {
                let elem = elem.try_layout()?;
                Layout { size: elem.size.saturating_mul(len), offsets: &[], ..*elem }
            }
            Kind::Struct(fields) => Layout::of_members(fields.iter().map(|field| field.ty))?,
            Kind::Tuple(members) => Layout::of_members(members.iter().copied())?,
            Kind::Named(named) if !self.contains_itself() => {
                let mut layout = *self.try_underlying().ok()?.try_layout()?;
                if ["sync/atomic", "internal/runtime/atomic"].iter().any(|path| named.origin.is(path, "align64")) {
                    layout.align = 8;
                }
                layout.not_in_heap |= named.origin.is("internal/runtime/sys", "nih");
                layout
            }
            Kind::Named(_) | Kind::TypeParam(_) | Kind::Union(_) => return None,
        };
        layout.too_large |= layout.size >= SIZE_LIMIT;
        Some(self.plain().0.layout.get_or_init(|| layout))
    }

    /// A type that has no layout counts as empty: the checker has reported it, or asks [`Type::has_variable_size`].
    fn layout(self) -> &'static Layout {
        self.try_layout().unwrap_or(const { &Layout::plain(0, 1) })
    }

    /// It saturates for a type that [is too large](Type::is_too_large).
    pub fn size(self) -> u64 {
        self.layout().size
    }

    pub fn align(self) -> u64 {
        self.layout().align
    }

    /// The offsets of the fields of a struct, or of the members of a tuple.
    pub fn field_offsets(self) -> &'static [u64] {
        self.layout().offsets
    }

    pub fn field_offset(self, index: usize) -> u64 {
        self.try_layout().map_or(0, |layout| layout.offsets[index])
    }

    /// Whether it, or a type that it holds by value, exceeds the address space.
    pub fn is_too_large(self) -> bool {
        self.layout().too_large
    }

    /// Whether its values live outside the collected heap, so that a pointer to one is a plain number.
    pub fn is_not_in_heap(self) -> bool {
        self.layout().not_in_heap
    }

    /// Whether its size depends on a type parameter, so that `unsafe.Sizeof` of it is no constant.
    pub fn has_variable_size(self) -> bool {
        self.has_params()
            && !self.contains_itself()
            && match self.under() {
                Kind::TypeParam(_) => true,
                Kind::Array(elem, _) => elem.has_variable_size(),
                Kind::Struct(fields) => fields.iter().any(|field| field.ty.has_variable_size()),
                _ => false,
            }
    }

    /// The length of the prefix that holds every pointer which the collector must see.
    pub fn ptrdata(self) -> u64 {
        *self.plain().0.ptrdata.get_or_init(|| match self.under() {
            Kind::Basic(basic) if basic.is_string() || basic == Basic::UnsafePointer => POINTER_SIZE,
            Kind::Pointer(elem) | Kind::Slice(elem) if !elem.is_not_in_heap() => POINTER_SIZE,
            Kind::Map(..) | Kind::Chan(..) | Kind::Func(_) => POINTER_SIZE,
            Kind::Interface(_) => 2 * POINTER_SIZE,
            Kind::Array(elem, len) if len > 0 && elem.has_pointers() => self.size() - elem.size() + elem.ptrdata(),
            Kind::Struct(fields) => self.last_pointer_end(fields.iter().map(|field| field.ty)),
            Kind::Tuple(members) => self.last_pointer_end(members.iter().copied()),
            _ => 0,
        })
    }

    fn last_pointer_end(self, members: impl Iterator<Item = Type>) -> u64 {
        let with_pointers = members.zip(self.field_offsets()).filter(|(member, _)| member.has_pointers());
        with_pointers.last().map_or(0, |(member, offset)| offset.saturating_add(member.ptrdata()))
    }

    pub fn has_pointers(self) -> bool {
        self.ptrdata() != 0
    }

    /// Whether an interface holds the value itself in its data word: it is exactly one pointer.
    pub fn is_direct_interface(self) -> bool {
        self.size() == POINTER_SIZE && self.has_pointers()
    }

    /// Visits the offset of each pointer that the collector must see, in rising order. As in gc, the first word of
    /// an interface is not one: it points to static data, or to a descriptor that reflect keeps alive.
    pub fn for_each_pointer(self, mut visit: impl FnMut(u64)) {
        self.visit_pointers(0, &mut visit);
    }

    fn visit_pointers(self, base: u64, visit: &mut impl FnMut(u64)) {
        if !self.has_pointers() {
            return;
        }
        let mut member = |ty: Type, offset: u64| ty.visit_pointers(base + offset, visit);
        match self.under() {
            Kind::Array(elem, len) => (0..len).for_each(|index| member(elem, index * elem.size())),
            Kind::Struct(fields) => {
                fields.iter().zip(self.field_offsets()).for_each(|(&Field { ty, .. }, &offset)| member(ty, offset));
            }
            Kind::Tuple(members) => members.iter().zip(self.field_offsets()).for_each(|(&ty, &at)| member(ty, at)),
            Kind::Interface(_) => visit(base + POINTER_SIZE),
            _ => visit(base),
        }
    }
}
