//! A module proxy on loopback, which notes what it is asked.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Cursor, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use gantry_modules::{hash_files, hash_go_mod, path};

#[derive(Default)]
struct State {
    files: BTreeMap<String, Vec<u8>>,
    requests: Vec<String>,
    zips_in_flight: usize,
    have_overlapped: bool,
}

/// The first element of a request's path says how it is answered:
///
/// - `good` serves what is published;
/// - `slow` too, but holds a zip back until a second one is asked for;
/// - `moved` redirects to `good`;
/// - `untagged` lists no versions, and fails when it is asked for the latest;
/// - a number is the status.
pub struct MockProxy {
    pub url: String,
    shared: Arc<(Mutex<State>, Condvar)>,
}

impl MockProxy {
    pub fn start() -> MockProxy {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = MockProxy { url: format!("http://{}", listener.local_addr().unwrap()), shared: Arc::default() };
        let shared = proxy.shared.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = shared.clone();
                std::thread::spawn(move || answer(stream, &shared.0, &shared.1));
            }
        });
        proxy
    }

    /// Publishes `path@version`, and returns its lines for `go.sum`.
    pub fn publish(&self, name: &str, files: &[(&str, &str)]) -> String {
        let (module, version) = name.split_once('@').unwrap();
        let entries: Vec<_> = files.iter().map(|(file, text)| (format!("{name}/{file}"), text.as_bytes())).collect();
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, contents) in &entries {
            zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(contents).unwrap();
        }
        let go_mod = files.iter().find(|(file, _)| *file == "go.mod");
        let go_mod = go_mod.map_or(format!("module {module}\n"), |(_, text)| text.to_string());
        let (served, directory) = (&mut self.shared.0.lock().unwrap().files, format!("{}/@v", path::escape(module)));
        served.insert(format!("{directory}/{version}.zip"), zip.finish().unwrap().into_inner());
        served.insert(format!("{directory}/{version}.mod"), go_mod.clone().into());
        served.insert(format!("{directory}/{version}.info"), format!(r#"{{"Version":"{version}"}}"#).into());
        writeln!(served.entry(format!("{directory}/list")).or_default(), "{version}").unwrap();
        let hash = hash_files(entries.iter().map(|(name, contents)| (name.as_str(), *contents)));
        format!("{module} {version} {hash}\n{module} {version}/go.mod {}\n", hash_go_mod(go_mod.as_bytes()))
    }

    /// The paths that were asked for since the last call.
    pub fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.shared.0.lock().unwrap().requests)
    }

    /// Whether two zips were asked of `slow` at once.
    pub fn have_downloads_overlapped(&self) -> bool {
        self.shared.0.lock().unwrap().have_overlapped
    }
}

fn answer(mut stream: TcpStream, state: &Mutex<State>, changed: &Condvar) {
    let head: Vec<String> =
        BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { return };
    let path = path.replace("%21", "!");
    let (manner, file) = path[1..].split_once('/').unwrap();
    let mut state = state.lock().unwrap();
    state.requests.push(path.clone());
    if manner == "slow" && file.ends_with(".zip") {
        state.zips_in_flight += 1;
        state.have_overlapped |= state.zips_in_flight > 1;
        changed.notify_all();
        state = changed.wait_timeout_while(state, Duration::from_secs(10), |state| !state.have_overlapped).unwrap().0;
        state.zips_in_flight -= 1;
    }
    let (status, body) = match (manner, state.files.get(file)) {
        ("good" | "slow", Some(contents)) => (200, contents.clone()),
        ("untagged", _) if file.ends_with("/list") => (200, Vec::new()),
        ("untagged", _) => (500, Vec::new()),
        ("moved", _) => (302, Vec::new()),
        _ => (manner.parse().unwrap_or(404), b"the reason\n".to_vec()),
    };
    drop(state);
    let head = format!(
        "HTTP/1.1 {status} X\r\nContent-Type: text/plain\r\nContent-Length: {}\r\nLocation: /good/{file}\r\n\
         Connection: close\r\n\r\n",
        body.len()
    );
    let _ = stream.write_all(&[head.as_bytes(), &body].concat());
}
