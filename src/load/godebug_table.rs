//! The GODEBUG settings that a std knows. They are read from its source, since point releases add to them.

use gantry_header::lexical;

/// The text of `internal/godebugs/table.go`, in which each row has a line.
pub(crate) struct Table(pub &'static str);

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("unknown {directive} setting {key:?}")]
    Unknown { directive: &'static str, key: String },
    #[error("use of removed {directive} setting {key:?}, see https://go.dev/doc/godebug#go-1{minor}")]
    Removed { directive: &'static str, key: String, minor: u32 },
    #[error("removed GODEBUG {key:?} set to old value {value:?} (https://go.dev/doc/godebug#go-1{minor})")]
    OldValue { key: String, value: String, minor: u32 },
}

/// A row from after its opening brace.
#[derive(Clone, Copy)]
struct Row(&'static str);

impl Row {
    /// The source of a field's value. That of a function literal lacks its closing brace.
    fn source(self, field: &str) -> Option<&'static str> {
        let mut fields = self.0.split('}').next()?.split(", ");
        fields.find_map(|text| text.strip_prefix(field)?.strip_prefix(": "))
    }

    fn string(self, field: &str) -> Option<&'static str> {
        Some(self.source(field)?.trim_matches('"'))
    }

    fn number(self, field: &str) -> Option<u32> {
        self.source(field)?.parse().ok()
    }
}

impl Table {
    fn rows(&self) -> impl Iterator<Item = Row> {
        self.0.lines().filter_map(|line| line.trim().strip_prefix('{').map(Row))
    }

    /// The settings that have changed since Go 1.`minor`, with the values that they had.
    pub fn changed_since(&self, minor: u32) -> impl Iterator<Item = (&'static str, &'static str)> {
        let changed = self.rows().filter(move |row| row.number("Changed").is_some_and(|changed| minor < changed));
        changed.filter_map(|row| row.string("Name").zip(row.string("Old")))
    }

    /// Whether a program may ask for a setting, by the `directive` that the error names.
    pub fn check(&self, directive: &'static str, key: &str, value: &str) -> Result<(), Refusal> {
        let Some(row) = self.rows().find(|row| row.string("Name") == Some(key)) else {
            return Err(Refusal::Unknown { directive, key: key.into() });
        };
        let Some(minor) = row.number("Removed") else { return Ok(()) };
        match row.source("Old") {
            // Before Go 1.27 no value is allowed.
            None => Err(Refusal::Removed { directive, key: key.into(), minor }),
            Some(predicate) if self.accepts(predicate, value) => {
                Err(Refusal::OldValue { key: key.into(), value: value.into(), minor })
            }
            Some(_) => Ok(()),
        }
    }

    /// A predicate, named or literal, is one line that compares its argument with the strings that it accepts.
    fn accepts(&self, predicate: &str, value: &str) -> bool {
        let heading = format!("func {predicate}(");
        let code = self.0.lines().find(|line| line.starts_with(&heading)).unwrap_or(predicate);
        code.split("== ").skip(1).any(|operand| {
            let literal = lexical::literal_length(operand.as_bytes()).map(|length| &operand[..length]);
            literal.and_then(lexical::unquote).is_some_and(|accepted| accepted == value)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TABLE: Table = Table(
        r#"
        {Name: "plain", Package: "a"},
        //{Name: "planned", Package: "a"},
        {Name: "changed", Package: "a", Changed: 24, Old: "0", Opaque: true},
        {Name: "banned", Removed: 24},
        {Name: "named", Removed: 27, Old: one}, // Old: "9"
        {Name: "literal", Removed: 27, Old: func(s string) bool { return s == "1" || s == "2" }},
func one(s string) bool  { return s == "1" }
"#,
    );

    #[test]
    fn old_defaults_are_for_versions_before_the_change() {
        assert_eq!(TABLE.changed_since(23).collect::<Vec<_>>(), [("changed", "0")]);
        assert_eq!(TABLE.changed_since(24).count(), 0);
    }

    #[test]
    fn a_removed_setting_is_refused_with_its_old_values() {
        let allowed = |key| ["0", "1", "2", "9"].map(|value| TABLE.check("godebug", key, value).is_ok());
        assert_eq!(allowed("plain"), [true; 4]);
        assert_eq!(allowed("planned"), [false; 4]);
        assert_eq!(allowed("banned"), [false; 4]);
        assert_eq!(allowed("named"), [true, false, true, true]);
        assert_eq!(allowed("literal"), [true, false, false, true]);
    }
}
