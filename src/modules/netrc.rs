//! The user's `.netrc`.

use crate::{path, user_directory};

/// `login:password` for a URL without its scheme.
pub(crate) fn credentials(url: &str) -> Option<String> {
    find(&std::fs::read_to_string(user_directory("NETRC", ".netrc")?).ok()?, url)
}

/// A machine is a host, with its port if the URL has one, and may go on with a path. The longest one wins.
fn find(text: &str, url: &str) -> Option<String> {
    // A macro lasts from its name to the next blank line.
    let paragraphs = text.split("\n\n").map(|text| text.split_whitespace().take_while(|&word| word != "macdef"));
    let mut words = paragraphs.flatten();
    let mut entries: Vec<[&str; 3]> = Vec::new();
    while let Some(key) = words.next() {
        match (key, entries.last_mut()) {
            ("default", _) => break,
            ("machine", _) => entries.push([words.next()?, "", ""]),
            ("login", Some([_, login, _])) => *login = words.next()?,
            ("password", Some([_, _, password])) => *password = words.next()?,
            _ => {}
        }
    }
    entries.retain(|entry| entry.iter().all(|field| !field.is_empty()));
    let named = |prefix| {
        entries.iter().find(|[machine, ..]| machine.trim_start_matches("https://").trim_end_matches('/') == prefix)
    };
    path::prefixes(url).find_map(named).map(|[_, login, password]| format!("{login}:{password}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_longest_machine_wins() {
        let text = "macdef m\nmachine a.test login no password no\n\nmachine a.test login me password one\n\
                    machine a.test/team\n\tlogin us\n\tpassword two\nmachine b.test login half\n\
                    default login anyone password three\nmachine c.test login late password four\n";
        let find = |url| super::find(text, url);
        assert_eq!(find("a.test/x/@v/list").as_deref(), Some("me:one"));
        assert_eq!(find("a.test/team/x").as_deref(), Some("us:two"));
        assert_eq!(["a.test:8443/x", "b.test/x", "c.test/x"].map(find), [None, None, None]);
    }
}
