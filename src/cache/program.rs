//! A client of Go's `GOCACHEPROG` protocol: JSON requests on a child's input, and answers in any order on its output.
//!
//! The program is not trusted to work. Once it fails, there is one warning and every later request is a miss.

use std::io::{self, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use gantry_base::{Digest, Map};
use serde::Deserialize;
use serde_json::json;
use sha2::{Digest as _, Sha256};

/// How long one answer may take.
const PATIENCE: Duration = Duration::from_secs(60);
/// How long the program may take to exit after its last answer.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Response {
    #[serde(rename = "ID")]
    id: u64,
    err: String,
    known_commands: Option<Vec<String>>,
    miss: bool,
    size: u64,
    disk_path: PathBuf,
}

/// Who waits for each answer. `None` once the program's output has ended.
type Waiting = Mutex<Option<Map<u64, Sender<Response>>>>;

struct Connection {
    child: Child,
    commands: Vec<String>,
    /// The latest ID, and the queue of the thread that writes, so that a program which does not read blocks nobody.
    requests: Mutex<(u64, Sender<Vec<u8>>)>,
    waiting: Arc<Waiting>,
}

/// It starts at the first request.
pub struct CacheProgram {
    command: Vec<String>,
    connection: OnceLock<Option<Connection>>,
    has_failed: AtomicBool,
    /// The answers to `put`, which nothing waits for until the end.
    puts: Mutex<Vec<Receiver<Response>>>,
}

fn write_requests(queue: Receiver<Vec<u8>>, mut input: ChildStdin) {
    let _ = queue.iter().try_for_each(|request| input.write_all(&request));
}

fn read_responses(output: ChildStdout, waiting: &Waiting) {
    let lock = || waiting.lock().expect("no holder panics");
    for response in serde_json::Deserializer::from_reader(BufReader::new(output)).into_iter::<Response>() {
        let Ok(response) = response else { break };
        let Some(asker) = lock().as_mut().and_then(|waiting| waiting.remove(&response.id)) else { break };
        let _ = asker.send(response);
    }
    *lock() = None;
}

fn await_answer(answer: &Receiver<Response>) -> Result<Response, String> {
    let response = answer.recv_timeout(PATIENCE).map_err(|cause| match cause {
        RecvTimeoutError::Timeout => format!("it gave no answer in {PATIENCE:?}"),
        RecvTimeoutError::Disconnected => "it exited, or does not follow the protocol".to_string(),
    })?;
    if response.err.is_empty() { Ok(response) } else { Err(response.err) }
}

impl Connection {
    fn open(command: &[String]) -> Result<Connection, String> {
        let (name, arguments) = command.split_first().ok_or("it has no name")?;
        let child = Command::new(name).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.map_err(|cause| cause.to_string())?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are pipes");
        let ((requests, queue), (greeter, greeting)) = (mpsc::channel(), mpsc::channel());
        let waiting = Arc::new(Mutex::new(Some(Map::from_iter([(0, greeter)]))));
        let answered = waiting.clone();
        std::thread::spawn(move || write_requests(queue, input));
        std::thread::spawn(move || read_responses(output, &answered));
        let mut connection = Connection { child, commands: Vec::new(), requests: Mutex::new((0, requests)), waiting };
        connection.commands = await_answer(&greeting)?.known_commands.ok_or("it knows no commands")?;
        Ok(connection)
    }

    /// `None` if the program does not know the command.
    fn send(&self, command: &str, mut request: serde_json::Value, body: &str) -> Option<Receiver<Response>> {
        self.commands.iter().find(|known| *known == command)?;
        let (id, queue) = &mut *self.requests.lock().expect("no holder panics");
        *id += 1;
        (request["ID"], request["Command"]) = ((*id).into(), command.into());
        let (asker, answer) = mpsc::channel();
        if let Some(waiting) = &mut *self.waiting.lock().expect("no holder panics") {
            waiting.insert(*id, asker);
        }
        let body = if body.is_empty() { String::new() } else { format!("\"{body}\"\n") };
        // An empty line follows each request, as it does from `go`.
        let _ = queue.send(format!("{request}\n\n{body}").into_bytes());
        Some(answer)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // The writing thread then ends, and closes the program's input.
        self.requests = Mutex::new((0, mpsc::channel().0));
        let start = Instant::now();
        while self.child.try_wait().is_ok_and(|status| status.is_none()) && start.elapsed() < GRACE {
            std::thread::sleep(Duration::from_millis(1));
        }
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// `go` keeps its own entries under such hashes, so the two never meet.
fn action_id(key: Digest) -> String {
    BASE64_STANDARD.encode(Sha256::new().chain_update("gantry").chain_update(key.0).finalize())
}

impl CacheProgram {
    pub fn new(command: Vec<String>) -> CacheProgram {
        CacheProgram {
            command,
            connection: OnceLock::new(),
            has_failed: AtomicBool::new(false),
            puts: Mutex::default(),
        }
    }

    fn check<T>(&self, outcome: Result<T, String>) -> Option<T> {
        if let Err(cause) = &outcome
            && !self.has_failed.swap(true, Ordering::Relaxed)
        {
            // Its arguments may hold a secret.
            eprintln!("gantry: warning: going on without GOCACHEPROG `{}`: {cause}", self.command[0]);
        }
        outcome.ok()
    }

    fn connection(&self) -> Option<&Connection> {
        let connection = self.connection.get_or_init(|| self.check(Connection::open(&self.command)));
        connection.as_ref().filter(|_| !self.has_failed.load(Ordering::Relaxed))
    }

    /// What the program says was put under the key. The caller must verify it.
    pub fn get(&self, key: Digest) -> Option<Vec<u8>> {
        let answer = self.connection()?.send("get", json!({"ActionID": action_id(key)}), "")?;
        let response = self.check(await_answer(&answer)).filter(|response| !response.miss)?;
        let read = || -> io::Result<Vec<u8>> {
            let mut bytes = Vec::new();
            if std::fs::metadata(&response.disk_path)?.is_file() {
                std::fs::File::open(&response.disk_path)?.take(response.size).read_to_end(&mut bytes)?;
            }
            Ok(bytes)
        };
        read().ok()
    }

    pub fn put(&self, key: Digest, body: &[u8]) {
        let Some(connection) = self.connection() else { return };
        let output_id = BASE64_STANDARD.encode(Sha256::digest(body));
        let request = json!({"ActionID": action_id(key), "OutputID": output_id, "BodySize": body.len()});
        let answer = connection.send("put", request, &BASE64_STANDARD.encode(body));
        self.puts.lock().expect("no holder panics").extend(answer);
    }
}

impl Drop for CacheProgram {
    fn drop(&mut self) {
        let Some(connection) = self.connection.get().and_then(|_| self.connection()) else { return };
        let puts = std::mem::take(&mut *self.puts.lock().expect("no holder panics"));
        if self.check(puts.iter().try_for_each(|answer| await_answer(answer).map(drop))).is_some() {
            // Some programs exit without answering.
            let _ = connection.send("close", json!({}), "").map(|answer| await_answer(&answer));
        }
    }
}
