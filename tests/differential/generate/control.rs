//! Branches, loops and jumps. Every loop has a counter that its body cannot write.

use super::types::Kind;
use super::{Generator, Variable};

/// The most iterations of any loop.
const TRIPS: usize = 4;

impl Generator {
    pub fn control(&mut self, depth: u32) -> Option<()> {
        match self.random.u32(..14) {
            0..3 => self.if_statement(depth),
            3 | 4 => self.switch(depth)?,
            5 => self.type_switch(depth)?,
            6 | 7 => self.counted_loop(depth),
            8 | 9 => self.range_loop(depth)?,
            10 => self.goto_loop(depth),
            11 if !self.context.pure => self.select(depth),
            _ => self.alias(depth)?,
        }
        Some(())
    }

    fn block(&mut self, depth: u32) {
        let count = self.random.usize(1..4);
        self.scoped(|this| this.statements(count, depth));
    }

    pub fn jump(&mut self) -> Option<()> {
        let jump = self.random.choice(&self.context.jumps).cloned();
        if jump.is_none() && self.chance(70) {
            return None;
        }
        let condition = self.condition();
        self.line(format!("if {condition} {{"));
        match jump {
            Some(jump) if self.chance(90) => self.line(jump),
            _ => self.return_statement(),
        }
        self.line("}");
        Some(())
    }

    /// Writes a statement that `keywords` may leave, with a label if one of them does.
    fn labelled(&mut self, keywords: &[&str], statement: impl FnOnce(&mut Self)) {
        let (label, start, outer) = (self.fresh_name("L"), self.text.len(), self.context.jumps.len());
        self.context.jumps.extend(keywords.iter().map(|keyword| format!("{keyword} {label}")));
        statement(self);
        self.context.jumps.truncate(outer);
        if self.text[start..].contains(&format!(" {label}\n")) {
            self.text.insert_str(start, &format!("{label}:\n"));
        }
    }

    fn repeated(&mut self, body: impl FnOnce(&mut Self)) {
        self.context.repeats *= TRIPS;
        body(self);
        self.context.repeats /= TRIPS;
    }

    fn for_statement(&mut self, header: String, variables: Vec<Variable>, depth: u32) {
        self.labelled(&["break", "continue"], |this| {
            this.line(format!("for {header} {{"));
            this.scoped(|this| {
                for variable in variables {
                    this.bind(variable.text, &variable.ty, variable.writable);
                }
                this.repeated(|this| this.statements(3, depth));
            });
            this.line("}");
        });
    }

    fn if_statement(&mut self, depth: u32) {
        let condition = self.condition();
        self.line(format!("if {condition} {{"));
        self.block(depth);
        if self.chance(50) {
            self.line("} else {");
            self.block(depth);
        }
        self.line("}");
    }

    fn switch(&mut self, depth: u32) -> Option<()> {
        let ty = self.type_where(|ty| ty.is_integer() && !ty.is_parameter() || matches!(ty.kind, Kind::String))?;
        let dense = ty.is_integer() && self.chance(50);
        let tag = self.value(&ty, 2) + if dense { " & 15" } else { "" };
        let mut cases: Vec<_> = (0..self.random.usize(1..14))
            .map(|_| if dense { self.random.u32(..16).to_string() } else { self.untyped_constant(&ty) })
            .collect();
        cases.sort();
        cases.dedup();
        if self.chance(25) {
            cases.push(self.value(&ty, 1));
        }
        self.random.shuffle(&mut cases);
        let mut clauses: Vec<_> =
            cases.chunks(cases.len().div_ceil(4)).map(|values| format!("case {}:", values.join(", "))).collect();
        clauses.insert(self.random.usize(..=clauses.len()), "default:".into());
        self.labelled(&["break"], |this| {
            this.line(format!("switch {tag} {{"));
            for (index, clause) in clauses.iter().enumerate() {
                this.line(clause);
                this.scoped(|this| this.statements(1, depth));
                if index + 1 < clauses.len() && this.chance(25) {
                    this.line("fallthrough");
                }
            }
            this.line("}");
        });
        Some(())
    }

    fn type_switch(&mut self, depth: u32) -> Option<()> {
        let interface = self.type_where(|ty| matches!(ty.kind, Kind::Interface(_)))?;
        let Kind::Interface(dynamic) = &interface.kind else { return None };
        let mut cases = self.random.choose_multiple(dynamic.iter().cloned(), 2);
        let subject = if self.chance(50) {
            format!("{interface}({})", self.value(&cases[0], 1))
        } else {
            self.value(&interface, 2)
        };
        cases.push(self.type_named("Shape"));
        self.random.shuffle(&mut cases);
        let name = self.fresh_name("v");
        self.line(format!("switch {name} := {subject}.(type) {{"));
        for case in cases {
            self.line(format!("case {case}:"));
            self.scoped(|this| {
                this.bind(name.clone(), &case, true);
                this.statements(1, depth);
            });
        }
        self.line("}");
        Some(())
    }

    fn counted_loop(&mut self, depth: u32) {
        let (counter, carried) = (self.fresh_name("n"), self.fresh_name("v"));
        let (counter_type, ty) = (self.integer_type(), self.any_type());
        let first = self.operand(&ty, 1);
        let variables = vec![
            Variable { text: counter.clone(), ty: counter_type.clone(), writable: false },
            Variable { text: carried.clone(), ty: ty.clone(), writable: true },
        ];
        self.variables.extend(variables.clone());
        let next = self.operand(&ty, 2);
        self.variables.truncate(self.variables.len() - 2);
        let trips = self.random.usize(1..=TRIPS);
        let header = format!(
            "{counter}, {carried} := {counter_type}(0), {first}; {counter} < {trips}; \
             {counter}, {carried} = {counter}+1, {next}"
        );
        self.for_statement(header, variables, depth);
    }

    fn range_loop(&mut self, depth: u32) -> Option<()> {
        let (ty, int) = (self.any_type(), self.type_named("int"));
        let (subject, types) = match &ty.kind {
            Kind::Integer { .. } if !ty.is_parameter() => (format!("{} & 3", self.value(&ty, 1)), vec![ty.clone()]),
            Kind::String => (format!("Cut({}, {TRIPS})", self.value(&ty, 2)), vec![int, self.type_named("int32")]),
            Kind::Slice(element) => (format!("Short({})", self.value(&ty, 2)), vec![int, element.clone()]),
            Kind::Array(..=TRIPS, element) => {
                let subject = match self.place(|place| place.writable && place.ty == ty) {
                    Some(place) => format!("{}{}", self.pick(&["", "&"]), place.text),
                    None => self.value(&ty, 1),
                };
                (subject, vec![int, element.clone()])
            }
            _ => {
                let values = format!("Each[{ty}]({})", self.operands(&vec![ty.clone(); 3], 1));
                match !self.context.pure && self.chance(50) {
                    true => (format!("Numbered({}, {values})", self.fresh_number()), vec![int, ty.clone()]),
                    false => (values, vec![ty.clone()]),
                }
            }
        };
        let variables: Vec<_> =
            types.into_iter().map(|ty| Variable { text: self.fresh_name("v"), ty, writable: true }).collect();
        let names: Vec<_> = variables.iter().map(|variable| &*variable.text).collect();
        self.for_statement(format!("{} := range {subject}", names.join(", ")), variables, depth);
        Some(())
    }

    /// A loop with two entries, which is irreducible.
    fn goto_loop(&mut self, depth: u32) {
        let [counter, top, middle] = ["n", "L", "L"].map(|prefix| self.fresh_name(prefix));
        let condition = self.condition();
        self.line("{");
        self.line(format!("{counter} := 0"));
        self.line(format!("if {condition} {{ goto {middle} }}"));
        self.repeated(|this| {
            this.line(format!("{top}: {{"));
            this.context.jumps.push(format!("goto {middle}"));
            this.block(depth);
            this.context.jumps.pop();
            this.line("}");
            this.line(format!("{middle}: {{"));
            this.block(depth);
            this.line("}");
        });
        self.line(format!("if {counter}++; {counter} < 3 {{ goto {top} }}"));
        self.line("}");
    }

    /// A select in which exactly one case is ready.
    fn select(&mut self, depth: u32) {
        let (ty, channel, received) = (self.any_type(), self.fresh_name("c"), self.fresh_name("v"));
        let (condition, first, second) = (self.condition(), self.operand(&ty, 1), self.operand(&ty, 1));
        self.line(format!("{channel} := make(chan {ty}, 1)"));
        self.line(format!("if {condition} {{ {channel} <- {first} }}"));
        self.line("select {");
        self.line(format!("case {received} := <-{channel}:"));
        self.scoped(|this| {
            this.bind(received, &ty, true);
            this.statements(1, depth);
        });
        self.line(format!("case {channel} <- {second}:"));
        self.see(&ty.hash(&format!("<-{channel}")));
        self.line("}");
    }

    /// A block in which memory behind a pointer or a slice serves as variables, or a method value outlives a write.
    fn alias(&mut self, depth: u32) -> Option<()> {
        let refers = |ty: &super::types::Type| matches!(ty.kind, Kind::Pointer(_) | Kind::Slice(_)) || ty.has_method;
        let ty = self.place(|place| refers(&place.ty)).map(|place| place.ty).or_else(|| self.type_where(refers))?;
        let (name, value) = (self.fresh_name("p"), self.value(&ty, 1));
        let (header, places) = match &ty.kind {
            Kind::Pointer(target) => (format!("{value}; {name} != nil"), vec![(format!("(*{name})"), target)]),
            Kind::Slice(element) => {
                let places = vec![(format!("{name}[0]"), element), (format!("{name}[len({name})-1]"), element)];
                (format!("{value}; len({name}) > 0"), places)
            }
            _ => (format!("{value}.Weigh; {name}(1) != 0"), Vec::new()),
        };
        self.line(format!("if {name} := {header} {{"));
        self.scoped(|this| {
            let writable = !this.context.pure;
            this.variables.extend(places.into_iter().map(|(text, ty)| Variable { text, ty: ty.clone(), writable }));
            this.statements(3, depth);
            if ty.has_method && writable {
                this.see(&format!("{name}(2)"));
            }
        });
        self.line("}");
        Some(())
    }
}
