//! Programs that grow in one direction, to show that cost is linear below the limits and that the limits hold.

pub struct Shape {
    pub name: &'static str,
    /// The size at which it is measured.
    pub size: usize,
    declarations: fn(usize) -> String,
}

impl Shape {
    pub fn program(&self, size: usize) -> String {
        format!("package main\n{}\n", (self.declarations)(size))
    }
}

/// Repeats a line, with `#` standing for its number and `@` for the next.
pub fn lines(count: usize, line: &str) -> String {
    (0..count).map(|n| line.replace('#', &n.to_string()).replace('@', &(n + 1).to_string()) + "\n").collect()
}

fn table(ty: &str, count: usize, entry: &str) -> String {
    format!("var g int\nvar table = {ty}{{\n{}}}\nfunc main() {{ println(len(table)) }}", lines(count, entry))
}

fn function(body: String) -> String {
    format!(
        "var g int\nvar s string\nvar e any\nvar p *int\n//go:noinline\nfunc use(*int) {{}}\n\
         func add(p *int, n int) {{ *p += n }}\nfunc main() {{\nx := g\n{body}println(x)\n}}"
    )
}

fn switch(tag: &str, count: usize, case: &str) -> String {
    function(format!("switch {tag} {{\n{}}}\n", lines(count, case)))
}

fn chain(count: usize, link: &str, last: &str, used: &str) -> String {
    format!("{}{}\nfunc main() {{ {used} }}", lines(count, link), last.replace('#', &count.to_string()))
}

macro_rules! shapes {
    ($($name:literal, $size:literal, $declarations:expr;)*) => {
        &[$(Shape { name: $name, size: $size, declarations: $declarations }),*]
    };
}

pub const SHAPES: &[Shape] = shapes! {
    "integer table", 200_000, |n| table("[]int", n, "#,");
    "struct table", 200_000, |n| table("[]struct{ a int; b string; c *int }", n, "{#, \"#\", &g},");
    "map table", 200_000, |n| table("map[string]int", n, "\"#\": #,");
    "interface table", 200_000, |n| table("[]any", n, "[]int{#},");
    "computed table", 20_000, |n| table("[]struct{ a int; b *int }", n, "{g + #, new(g)},");
    "closure table", 20_000, |n| table("[]func() int", n, "func() int { return # },");
    "integer switch", 20_000, |n| switch("g", n, "case #*7: x += #");
    "string switch", 20_000, |n| switch("s", n, "case \"#\": x += #");
    "type switch", 20_000, |n| switch("e.(type)", n, "case *[#]byte: x += #");
    "tagless switch", 20_000, |n| switch("", n, "case g == #: x += #");
    "arithmetic", 50_000, |n| function(lines(n, "x = x*3 + g + #"));
    "branches", 20_000, |n| function(lines(n, "if g > # { x += # }"));
    "loops", 10_000, |n| function(lines(n, "for i := range g { v := i + #; use(&v); x += v }"));
    "inlined calls", 20_000, |n| function(lines(n, "if g > # { add(&x, #) }"));
    "variables", 20_000, |n| function(lines(n, "v# := g + #; if v# > 0 { v#++ }; x += v#"));
    "closures", 10_000, |n| function(lines(n, "e = func() { x += # }"));
    "defers", 10_000, |n| function(lines(n, "if g > # { defer use(&x) }"));
    "labels", 20_000, |n| function(lines(n, "if g > # { goto L# }; x++; L#: x--"));
    "call chain", 20_000, |n| chain(n, "func f#(p *int) *int { return f@(p) }", "func f#(p *int) *int { return p }", "f0(nil)");
    "variable chain", 20_000, |n| chain(n, "var v# = v@ + 1", "var v# = len(make([]int, 1))", "println(v0)");
    "constant chain", 20_000, |n| chain(n, "const c# = c@ + 1", "const c# = 0", "println(c0)");
    "type chain", 20_000, |n| chain(n, "type T# struct{ next *T@ }", "type T# int", "println(any(T0{}))");
    "fields", 20_000, |n| format!("type T struct {{\n{}}}\nvar t T\n", lines(n, "f# *int")) + &function(lines(n, "t.f# = p"));
    "methods", 10_000, |n| format!("type T int\n{}type I interface {{\n{}}}\nvar i I = T(0)\n", lines(n, "func (T) m#() {}"), lines(n, "m#()")) + &function(lines(n, "i.m#()"));
    "instances", 10_000, |n| "func f[T any](p *T) any { return p }\n".to_owned() + &function(lines(n, "e = f[[#]int](nil)"));
    "long sum", 20_000, |n| function(format!("x = {}0\n", lines(n, "g*# +")));
    "long string", 20_000, |n| function(format!("s = {}\"\"\n", lines(n, "\"line # of the text\" +")));
    "nested blocks", 4_000, |n| function(lines(n, "if g > # { x++") + &lines(n, "}"));
};
