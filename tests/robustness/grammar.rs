//! Turns any bytes into a program that parses. Each byte chooses a production, so a small change of the bytes is a
//! small change of the tree. Names come from a short prelude, so that many programs also pass the type checker.

use gantry_contract::Release;

const PRELUDE: &str = r#"package p
import "unsafe"
type S struct { a int; b *S; c [2]string; N }
type N int8
type I interface{ m() }
type G[P any] struct{ a P; b *G[P] }
func (N) m() {}
func (g *G[P]) m() {}
func f[P any](p P, q ...P) P { return p }
func two() (int, error) { return 0, nil }
func seq(yield func(int, S) bool) {}
const k = unsafe.Sizeof(0)
var (i int; u uint8; r float32; z complex128; t bool; w string; s S; p *S; l []int; a [3]S; m map[string]S)
var (c chan int; e any; n I; g G[int]; h func(int) int)
"#;

const PRELUDE_127: &str = r#"type A struct { S; d []int; *G[N] }
func (s S) j[P any](p P) P { return p }
func (g *G[P]) j[Q any](q Q) (P, Q) { return g.a, q }
var b A
"#;

/// Keeps a run of bytes from nesting without end.
const MAX_DEPTH: usize = 24;

/// `$` and a capital stand for a nonterminal. The first production of each leads to no recursion.
#[rustfmt::skip]
fn productions(nonterminal: char) -> &'static [&'static str] {
    match nonterminal {
        'D' => &[
            "func _() { $B }", "func F() { $B }", "func H(x $T, y ...$T) (v $T) { $B; return }",
            "func X[P $C](x P) (v P) { $B; return }; var _ = X[$T]", "func (x S) o() { $B }",
            "func (x *G[P]) o(v P) { $B }; var _ = g.o", "func init() { $B }", "type T $T", "type U = $T",
            "type V[P $C] $T", "type W[P $C, Q $C] = $T", "type T interface { $C; o($T) }", "var x = $E", "var y $T",
            "var x, y = $E, $E", "var v $T = $E", "var x, y = $E", "const x = $E", "const (x $T = $E; y; v)",
        ],
        'C' => &[
            "any", "comparable", "I", "$T", "~$T", "~int | ~$T", "$T | $T", "interface{ $C; $C }", "~[]P", "*Q",
            "interface{ $C; m() }", "~string | ~[]byte",
        ],
        'T' => &[
            "int", "uint8", "int64", "float32", "complex128", "bool", "string", "any", "error", "uintptr", "S", "N",
            "I", "P", "Q", "T", "U", "unsafe.Pointer", "struct{}", "G[$T]", "V[$T]", "W[$T, $T]", "*$T", "[]$T",
            "[$E]$T", "[0]$T", "[1]$T", "[9]$T", "map[$T]$T", "chan $T", "(<-chan $T)", "(func($T) $T)",
            "(func(...$T))", "(func(func($T) bool))", "struct{ a $T; _ $T }", "struct{ *S; T; b $T `tag` }",
            "interface{ m(); o($T) }", "interface{ $C }",
        ],
        'V' => &["i", "u", "r", "z", "t", "w", "s", "p", "l", "a", "m", "c", "e", "n", "g", "h", "x", "y", "v", "_"],
        'F' => &["a", "b", "c", "N", "m", "o"],
        'O' => &["+", "-", "*", "/", "%", "&", "|", "^", "&^", "<<", ">>"],
        'R' => &["==", "!=", "<", ">=", "&&", "||"],
        'E' => &[
            "i", "$V", "$V", "$V", "0", "1", "-1", "k", "255", "(1<<63)", "1.0", "1e400", "2i", "'a'", "\"\"", "\"ab\"",
            "true", "nil", "iota", "f", "two()", "seq", "($E $O $E)", "($E $R $E)", "(-$E)", "(^$E)", "(!$E)", "(&$E)",
            "(*$E)", "(<-$E)", "($E).$F", "$V.$F", "($T).$F", "$E[$E]", "$E[$E:]", "$E[:$E:$E]", "($E).($T)", "$E()",
            "$E($E)", "$E($E, $E...)", "f($E, $E)", "f[$T]", "X($E)", "($T)($E)", "(*new($T))", "(S{a: $E})", "([]$T{$L})",
            "([...]$T{$L})", "(map[$T]$T{$L})", "(G[$T]{$L})", "(T{$L})", "(&struct{ a $T }{$L})", "func() { $B }",
            "func(x $T) (y $T) { $B; return }", "len($E)", "cap($E)", "new($E)", "make($T)", "make($T, $E)",
            "append($E, $E)", "append($E, $E...)", "copy($E, $E)", "min($E, $E)", "complex($E, $E)", "real($E)",
            "recover()", "unsafe.Sizeof($E)", "unsafe.Offsetof($V.$F)", "unsafe.Add($E, $E)", "unsafe.Slice($E, $E)",
            "unsafe.String($E, $E)", "unsafe.SliceData($E)",
        ],
        'L' => &["", "$E", "$E: $E", "{$L}", "$E, $L", "$E: {$L}, $L"],
        'B' => &["", "$S", "$S; $B", "$S; $B"],
        'S' => &[
            "_ = i", "_ = $E", "e = $E", "$V = $E", "$E = $E", "$V, $V = $E", "$E, $E = $E, $E", "x := $E; _ = x",
            "x, y := $E; _, _ = x, y", "var v $T; _ = v", "$E $O= $E", "$E++", "$E <- $E", "$E($E)", "<-$E", "{ $B }",
            "type T $T", "const x = $E", "return", "return $E", "break", "continue", "L: for { $B; continue L }",
            "M: { $B; goto M }", "goto K; { $B }; K: ", "if $E { $B } else { $B }", "if x := $E; x == x { $B }",
            "for x := $E; $E; x = $E { $B }", "for range $E { $B }", "for x := range $E { _ = x; $B }",
            "for x, y := range $E { _, _ = x, y; $B }", "for $E, $E = range $E { $B }",
            "switch $E { case $E, $E: $B; fallthrough; default: $B }", "switch { case $E: $B }",
            "switch x := ($E).(type) { case $T: _ = x; $B; case nil, $T: $B }", "select {}",
            "select { case $V, $V = <-$E: $B; case $E <- $E: $B }", "select { case x := <-$E: _ = x; default: $B }",
            "defer $E()", "defer $E($E)", "go $E($E)", "defer recover()", "defer panic($E)", "go println($E)",
            "panic($E)", "println($E)", "clear($E)", "delete($E, $E)", "close($E)",
        ],
        _ => unreachable!("the grammar has no {nonterminal}"),
    }
}

/// What Go 1.27 adds to [`productions`].
#[rustfmt::skip]
fn productions_127(nonterminal: char) -> &'static [&'static str] {
    match nonterminal {
        'D' => &[
            "func (x S) o[P $C](v P) (y $T) { $B; return }; var _ = s.o[$T]",
            "func (x *G[P]) o[Q $C](v P, y Q) { $B }; var _ = (*G[$T]).o[$T]", "func (x A) m[P any]() { $B }",
        ],
        'T' => &["A"],
        'V' => &["b"],
        'F' => &["j", "S", "d"],
        'E' => &[
            "s.j($E)", "p.j[$T]", "g.j($E)", "($E).j[$T]($E)", "S.j[$T]", "($T).j($E, $E)", "s.j", "(A{c: $E, N: $E})",
            "(&A{$F: $E, $F: $E})", "([]*A{{N: $E}, {$F: $E}})", "(P{$F: $E})", "(func(int, ...int) int)(f)",
        ],
        'S' => &["h = s.j", "defer g.j($E)", "go b.S.j[$T]($E)"],
        _ => &[],
    }
}

pub fn program(bytes: &[u8], release: Release) -> String {
    let (mut text, mut choices) = (PRELUDE.to_owned(), bytes.iter());
    if release >= Release::Go127 {
        text += PRELUDE_127;
    }
    while choices.len() > 0 {
        expand("$D\n", release, &mut choices, 0, &mut text);
    }
    text
}

fn expand(production: &str, release: Release, choices: &mut std::slice::Iter<u8>, depth: usize, text: &mut String) {
    let mut characters = production.chars();
    while let Some(character) = characters.next() {
        if character != '$' {
            text.push(character);
            continue;
        }
        let nonterminal = characters.next().expect("a nonterminal follows");
        let added = if release >= Release::Go127 { productions_127(nonterminal) } else { &[] };
        let productions = [productions(nonterminal), added].concat();
        let choice = if depth < MAX_DEPTH { choices.next().map_or(0, |&byte| usize::from(byte)) } else { 0 };
        expand(productions[choice % productions.len()], release, choices, depth + 1, text);
    }
}
