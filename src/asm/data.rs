//! `GLOBL` and `DATA`.

use gantry_base::{Diagnostic, Map};
use gantry_object::{Atom, AtomKind, Reloc, RelocKind};

use crate::declaration::{Declarations, Directive, Flags};
use crate::name::{Abi, Name};
use crate::reference::{References, float_bits};
use crate::token::{Token, unescape};
use crate::{Environment, Fallible};

/// Assembly relies on gc's linker, which aligns data by its size up to this.
const MAX_ALIGNMENT: u32 = 32;
/// For a whole package. One `DATA` line at a far offset asks for all the bytes before it.
const MAX_INITIALISED_BYTES: usize = 1 << 30;

pub fn assemble_data(
    declarations: &Declarations,
    references: &mut References,
    environment: &dyn Environment,
    errors: &mut Vec<Diagnostic>,
) -> Vec<Atom> {
    let mut atoms = Vec::new();
    let mut indices = Map::default();
    for header in &declarations.globals {
        match declare(header, environment) {
            Ok(atom) => {
                indices.insert(atom.name, atoms.len());
                atoms.push(atom);
            }
            Err(message) => errors.push(Diagnostic::new(header.position, message)),
        }
    }
    let mut room = MAX_INITIALISED_BYTES;
    for header in &declarations.data {
        // As in gc, DATA without a GLOBL defines nothing.
        if let Some(&index) = indices.get(&header.name.link)
            && let Err(message) = initialise(&mut atoms[index], header, references, &mut room)
        {
            errors.push(Diagnostic::new(header.position, message));
        }
    }
    atoms
}

fn declare(header: &Directive, environment: &dyn Environment) -> Fallible<Atom> {
    let (flags, size) = header.flags_and_size(false)?;
    let name = header.name.link;
    let kind = if flags.has(Flags::RODATA) {
        AtomKind::Constant
    } else {
        let mask = if flags.has(Flags::NOPTR) { None } else { environment.pointer_mask(name) };
        AtomKind::Variable(mask.unwrap_or_default())
    };
    let align = MAX_ALIGNMENT.min(1 << size.max(1).ilog2());
    Ok(Atom { name, linkage: flags.linkage(), align, size: size as u64, bytes: Vec::new(), relocs: Vec::new(), kind })
}

/// Reads `/size, $value`.
fn initialise(atom: &mut Atom, header: &Directive, references: &mut References, room: &mut usize) -> Fallible<()> {
    let mut cursor = header.rest;
    cursor.expect('/')?;
    let size = cursor.expression()?;
    cursor.expect(',')?;
    cursor.expect('$')?;
    let (Ok(start), Ok(size @ ..0x4000_0000)) = (u32::try_from(header.offset), usize::try_from(size)) else {
        return Err(format!("bad offset or size in DATA for {}", header.name.go));
    };
    if (start as usize) < atom.bytes.len() {
        return Err(format!("out of order DATA entry for {}", header.name.go));
    }
    let end = start as usize + size;
    *room = room
        .checked_sub(end - atom.bytes.len())
        .ok_or_else(|| format!("DATA for {} takes the package's data past 1 GiB", header.name.go))?;
    let bad_size = |what| Err(format!("bad {what} size for DATA argument: {size}"));
    let mut bytes = match (cursor.float(), cursor.rest) {
        (Some(value), _) if matches!(size, 4 | 8) => float_bits(value, size).to_le_bytes().to_vec(),
        (Some(_), _) => return bad_size("float"),
        (_, &[Token::String(text), ..]) => {
            cursor.advance(1);
            let bytes = unescape(&text).ok_or_else(|| format!("invalid escape in \"{text}\""))?;
            if bytes.len() > size {
                return bad_size("string");
            }
            bytes
        }
        (_, [Token::Name(_), ..]) if size == 8 => {
            let (name, addend) = Name::parse_global(&mut cursor, header.scope)?;
            let target = references.link_name(name, Abi::Stack, false);
            atom.relocs.push(Reloc { offset: start, kind: RelocKind::Absolute64, target, addend });
            Vec::new()
        }
        (_, [Token::Name(_), ..]) => return bad_size("addr"),
        _ if matches!(size, 1 | 2 | 4 | 8) => cursor.expression()?.to_le_bytes().to_vec(),
        _ => return bad_size("int"),
    };
    bytes.truncate(size);
    atom.bytes.resize(start as usize, 0);
    atom.bytes.append(&mut bytes);
    atom.bytes.resize(end, 0);
    atom.size = atom.size.max(atom.bytes.len() as u64);
    cursor.expect_end()
}
