//! What a character is, by the version of Unicode that a release of Go has.

use gantry_contract::Release;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Capital,
    OtherLetter,
    Digit,
    /// Visible, but no part of an identifier.
    Sign,
    Invisible,
}

/// The crates of both versions name the general categories alike.
macro_rules! classify {
    ($category:expr, $names:path) => {{
        use $names as Category;
        match $category {
            Category::UppercaseLetter => Class::Capital,
            Category::LowercaseLetter | Category::TitlecaseLetter => Class::OtherLetter,
            Category::ModifierLetter | Category::OtherLetter => Class::OtherLetter,
            Category::DecimalNumber => Class::Digit,
            Category::Control | Category::Format | Category::PrivateUse | Category::Unassigned => Class::Invisible,
            Category::SpaceSeparator | Category::LineSeparator | Category::ParagraphSeparator => Class::Invisible,
            _ => Class::Sign,
        }
    }};
}

impl Class {
    pub fn of(character: char, release: Release) -> Class {
        use {unicode_general_category as unicode15, unicode_properties as unicode17};
        match release {
            Release::Go126 => classify!(unicode15::get_general_category(character), unicode15::GeneralCategory),
            Release::Go127 => {
                classify!(unicode17::UnicodeGeneralCategory::general_category(character), unicode17::GeneralCategory)
            }
        }
    }

    pub fn is_letter(self) -> bool {
        matches!(self, Class::Capital | Class::OtherLetter)
    }
}

/// Whether a name that begins so is exported. Of a letter that two releases have, both say the same.
pub fn is_capital(character: char) -> bool {
    Class::of(character, Release::NEWEST) == Class::Capital
}

/// `U+0023 '#'`, or only the number if the character cannot be seen.
pub(crate) fn describe_character(character: char, release: Release) -> String {
    let code = u32::from(character);
    match Class::of(character, release) {
        Class::Invisible => format!("U+{code:04X}"),
        _ => format!("U+{code:04X} '{character}'"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tables_are_those_of_the_releases() {
        assert_eq!(unicode_general_category::UNICODE_VERSION, (15, 0, 0));
        assert_eq!(unicode_properties::UNICODE_VERSION, (17, 0, 0));
    }

    #[test]
    fn no_release_changes_what_is_exported() {
        for character in '\0'..=char::MAX {
            let class = Class::of(character, Release::Go126);
            if class.is_letter() {
                assert_eq!(is_capital(character), class == Class::Capital, "{character:?}");
            }
        }
    }
}
