//! Reads the lines and the inlined calls of LLVM's functions back from the linked DWARF.

use std::ops::Range;

use gantry_base::{Frame, Map, Site, Symbol, parallel_map};
use gantry_contract::hot::{Heat, heat};
use gantry_contract::package::RUNTIME;
use gantry_lir::link_time::{CALL_COLUMN, WRAPPER_MARK};
use gantry_object::{CodeInfo, LineRow};
use gimli::{AttributeValue, ColumnType, EndianSlice, LittleEndian, constants as dw};
use object::{Object, ObjectSection};

type Reader<'a> = EndianSlice<'a, LittleEndian>;
type Dwarf<'a> = gimli::Dwarf<Reader<'a>>;
type Unit<'a> = gimli::Unit<Reader<'a>>;

pub struct Subprogram {
    pub code: Range<u64>,
    pub info: CodeInfo,
    /// For each frame, the offset of the entry that names it, which may be in another unit.
    origins: Vec<usize>,
}

/// Which instructions keep their own lines.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    All,
    /// Tracebacks stay exact, and any other instruction counts as part of the call before it.
    Calls,
}

#[derive(Clone, Copy)]
struct Row {
    address: u64,
    file: Symbol,
    line: u32,
    is_call: bool,
}

/// The functions that start within `text`. lld gives those that it dropped other addresses.
pub fn functions(file: &object::File, text: &Range<u64>, detail: Detail) -> gimli::Result<Vec<Subprogram>> {
    let section = |id: gimli::SectionId| {
        let bytes = file.section_by_name(id.name()).and_then(|section| section.data().ok());
        gimli::Result::Ok(Reader::new(bytes.unwrap_or_default(), LittleEndian))
    };
    let dwarf = Dwarf::load(section)?;
    let headers = dwarf.units().collect::<gimli::Result<Vec<_>>>()?;
    let units = parallel_map(&headers, |&header| {
        let unit = dwarf.unit(header)?;
        let language = unit.entries_tree(None)?.root()?.entry().attr_value(dw::DW_AT_language);
        if language != Some(AttributeValue::Language(dw::DW_LANG_Go)) {
            return Ok(Default::default());
        }
        let is_runtime = unit.name.is_some_and(|name| name.slice() == RUNTIME.as_bytes());
        let mut reader =
            UnitReader { dwarf: &dwarf, unit: &unit, text, detail, is_runtime, files: Vec::new(), rows: Vec::new() };
        reader.read_lines()?;
        reader.read_entries()
    });
    let (mut functions, mut names) = (Vec::new(), Map::default());
    for unit in units {
        let (mut defined, named) = unit?;
        functions.append(&mut defined);
        names.extend(named);
    }
    for Subprogram { info, origins, .. } in &mut functions {
        for (frame, origin) in info.frames.iter_mut().zip(origins) {
            *frame = Frame { caller: frame.caller, file: frame.file, ..names.get(origin).copied().unwrap_or_default() };
        }
        claim_entry(info);
    }
    Ok(functions)
}

/// A leaf may begin with inlined code, but `FuncForPC` of a func value must name the function itself.
fn claim_entry(info: &mut CodeInfo) {
    let Some(&first) = info.lines.first().filter(|row| row.site.frame != 0) else { return };
    info.lines[0].site = Site { file: info.frames[0].file, line: info.frames[0].start_line, frame: 0 };
    if info.lines.get(1).is_none_or(|next| next.offset > first.offset + 1) {
        info.lines.insert(1, LineRow { offset: first.offset + 1, ..first });
    }
}

struct UnitReader<'r, 'a> {
    dwarf: &'r Dwarf<'a>,
    unit: &'r Unit<'a>,
    text: &'r Range<u64>,
    detail: Detail,
    is_runtime: bool,
    /// By number.
    files: Vec<Symbol>,
    /// By rising address.
    rows: Vec<Row>,
}

/// What is read of an entry.
#[derive(Default)]
struct Die {
    offset: usize,
    origin: Option<usize>,
    name: Option<Symbol>,
    start_line: u32,
    call: Site,
    code: Vec<Range<u64>>,
}

impl<'a> UnitReader<'_, 'a> {
    fn string(&self, value: AttributeValue<Reader<'a>>) -> gimli::Result<std::borrow::Cow<'a, str>> {
        Ok(String::from_utf8_lossy(self.dwarf.attr_string(self.unit, value)?.slice()))
    }

    fn file(&self, number: u64) -> Symbol {
        self.files.get(number as usize).copied().unwrap_or_default()
    }

    fn read_lines(&mut self) -> gimli::Result<()> {
        let Some(program) = self.unit.line_program.clone() else { return Ok(()) };
        self.files.push(Symbol::default());
        for file in program.header().file_names() {
            let mut path = match file.directory(program.header()).filter(|_| file.directory_index() != 0) {
                Some(directory) => self.string(directory)?.trim_end_matches('/').to_owned() + "/",
                None => String::new(),
            };
            path += &self.string(file.path_name())?;
            self.files.push(path.into());
        }
        let mut rows = program.rows();
        while let Some((_, row)) = rows.next_row()? {
            if !row.end_sequence() && self.text.contains(&row.address()) {
                let (file, line) = (self.file(row.file_index()), row.line().map_or(0, |line| line.get() as u32));
                let is_call =
                    matches!(row.column(), ColumnType::Column(column) if column.get() == u64::from(CALL_COLUMN));
                self.rows.push(Row { address: row.address(), file, line, is_call });
            }
        }
        self.rows.sort_by_key(|row| row.address);
        Ok(())
    }

    fn entry(&self, entry: &gimli::DebuggingInformationEntry<Reader<'a>>) -> gimli::Result<Die> {
        let base = self.unit.header.offset().0;
        let mut read = Die { offset: base + entry.offset().0, ..Die::default() };
        for attribute in entry.attrs() {
            let number = attribute.udata_value().unwrap_or_default();
            match (attribute.name(), attribute.raw_value()) {
                (dw::DW_AT_abstract_origin, AttributeValue::UnitRef(offset)) => read.origin = Some(base + offset.0),
                (dw::DW_AT_abstract_origin, AttributeValue::DebugInfoRef(offset)) => read.origin = Some(offset.0),
                (dw::DW_AT_name, name) => read.name = Some(Symbol::new(&self.string(name)?)),
                (dw::DW_AT_decl_line, _) => read.start_line = number as u32,
                (dw::DW_AT_call_file, _) => read.call.file = self.file(number),
                (dw::DW_AT_call_line, _) => read.call.line = number as u32,
                _ => {}
            }
        }
        if entry.attr_value(dw::DW_AT_low_pc) == Some(AttributeValue::Addr(crate::lld::DROPPED)) {
            return Ok(read);
        }
        let mut ranges = self.dwarf.die_ranges(self.unit, entry)?;
        while let Some(range) = ranges.next()? {
            read.code.extend(self.text.contains(&range.begin).then_some(range.begin..range.end));
        }
        Ok(read)
    }

    /// Returns the functions, and the named entries by their offsets.
    fn read_entries(&self) -> gimli::Result<(Vec<Subprogram>, Map<usize, Frame>)> {
        let (mut functions, mut names) = (Vec::new(), Map::default());
        // The current function, with the frame of each of its bytes.
        let mut current: Option<(Subprogram, Vec<u32>)> = None;
        // The depth and the frame of each entry that encloses the next.
        let mut enclosing: Vec<(isize, u32)> = Vec::new();
        let mut entries = self.unit.entries();
        while let Some(raw) = entries.next_dfs()? {
            let is_function = raw.tag() == dw::DW_TAG_subprogram;
            if !is_function && raw.tag() != dw::DW_TAG_inlined_subroutine {
                continue;
            }
            let entry = self.entry(raw)?;
            if let Some(name) = entry.name {
                let (wrapped, start_line) = (name.strip_prefix(WRAPPER_MARK), entry.start_line);
                let (function, wrapper) = (wrapped.map_or(name, Symbol::new), wrapped.is_some());
                names.insert(entry.offset, Frame { function, start_line, wrapper, ..Frame::default() });
            }
            if is_function {
                functions.extend(current.take().map(|(function, frames)| self.add_lines(function, &frames)));
                current = entry.code.first().map(|code| {
                    let function = Subprogram { code: code.clone(), info: CodeInfo::default(), origins: Vec::new() };
                    (function, vec![0; (code.end - code.start) as usize])
                });
            }
            let Some((function, frame_at)) = &mut current else { continue };
            while enclosing.pop_if(|outer| outer.0 >= raw.depth()).is_some() {}
            let frame = function.origins.len() as u32;
            let caller = enclosing.last().map(|outer| Site { frame: outer.1, ..entry.call });
            enclosing.push((raw.depth(), frame));
            function.info.frames.push(Frame { caller, ..Frame::default() });
            function.origins.push(entry.origin.unwrap_or(entry.offset));
            for range in &entry.code {
                let [start, end] = [range.start, range.end].map(|at| at.wrapping_sub(function.code.start) as usize);
                frame_at.get_mut(start..end).unwrap_or_default().fill(frame);
            }
        }
        functions.extend(current.map(|(function, frames)| self.add_lines(function, &frames)));
        Ok((functions, names))
    }

    fn add_lines(&self, mut function: Subprogram, frame_at: &[u32]) -> Subprogram {
        let (code, lines) = (&function.code, &mut function.info.lines);
        let rows = &self.rows[self.rows.partition_point(|row| row.address < code.start)..];
        let rows = &rows[..rows.partition_point(|row| row.address < code.end)];
        let Some(first) = rows.first() else { return function };
        let mut own = Site { file: first.file, line: first.line, frame: frame_at[0] };
        while let Some(caller) = function.info.frames[own.frame as usize].caller {
            own = caller;
        }
        function.info.frames[0].file = own.file;
        // Few samples of a profile fall in the runtime's quieter files, and every program carries them.
        let is_quiet = own.file.rsplit_once('/').is_some_and(|(directory, file)| {
            self.is_runtime
                && directory.ends_with(RUNTIME)
                && heat(RUNTIME, file).is_some_and(|heat| heat != Heat::Busy)
        });
        let has_all = self.detail == Detail::All && !is_quiet;
        let mut add = |offset: usize, site| {
            lines.pop_if(|last| last.offset == offset as u32);
            if lines.last().is_none_or(|last| last.site != site) {
                lines.push(LineRow { offset: offset as u32, site });
            }
        };
        for (index, row) in rows.iter().enumerate() {
            let start = (row.address - code.start) as usize;
            let end = rows.get(index + 1).map_or(frame_at.len(), |next| (next.address - code.start) as usize);
            if row.line == 0 && end == frame_at.len() {
                // The slow path of the stack check.
                add(start, own);
            } else if row.line != 0 && (row.is_call || index == 0 || has_all) {
                let mut offset = start;
                for run in frame_at[start..end].chunk_by(|a, b| a == b) {
                    add(offset, Site { file: row.file, line: row.line, frame: run[0] });
                    offset += run.len();
                }
            }
        }
        function
    }
}
