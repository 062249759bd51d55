//! A running `uttt serve`, and HTTP by hand, so that requests can be as wrong as a test likes.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::sandbox::{Conversation, Sandbox, Signal};

pub(crate) struct Server {
    /// As in `127.0.0.1:1234`.
    pub(crate) address: String,
    process: Conversation,
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) head: String,
    pub(crate) body: String,
}

impl Reply {
    #[track_caller]
    pub(crate) fn json(self) -> Value {
        assert!(self.status < 300, "{self:#?}");
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    pub(crate) fn refused(self, status: u16, reason: &str) {
        let error = serde_json::from_str::<Value>(&self.body).unwrap_or_default()["error"].take();
        assert!(
            self.status == status && error.as_str().is_some_and(|error| error.contains(reason)),
            "{self:#?}"
        );
    }
}

/// A game's route, and a seat's token.
pub(crate) struct Ticket {
    pub(crate) route: String,
    pub(crate) token: String,
}

impl Ticket {
    pub(crate) fn new(seated: &Value) -> Ticket {
        let route = format!("/api/games/{}", seated["game"]["id"].as_str().unwrap());
        Ticket { route, token: seated["token"].as_str().unwrap_or_default().into() }
    }

    fn header(&self) -> String {
        format!("Authorization: Bearer {}\r\n", self.token)
    }
}

impl Server {
    /// Dropping it kills the process.
    pub(crate) fn start(sandbox: &Sandbox, args: &str) -> Server {
        let mut process = sandbox.start(&format!("serve --port 0 {args}")).converse();
        let address = process.ask("", "http://").trim_start_matches("http://").trim_end_matches('/').into();
        Server { address, process }
    }

    /// Ends it as Ctrl-C does, which leaves all of its games in the one file.
    pub(crate) fn stop(self) {
        self.process.running.signal(Signal::Int).ok();
    }

    /// Sends a request and leaves the answer unread. Each of `headers` ends its line, and replaces a usual one.
    pub(crate) fn open(&self, line: &str, headers: &str, body: &str) -> TcpStream {
        let usual =
            [("Host", &self.address[..]), ("Content-Type", "application/json"), ("Connection", "close")];
        let usual = usual.iter().filter(|(name, _)| !headers.contains(name));
        let usual: String = usual.map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let request =
            format!("{line} HTTP/1.1\r\n{usual}{headers}Content-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(request.as_bytes()).unwrap();
        stream
    }

    pub(crate) fn request(&self, line: &str, headers: &str, body: &str) -> Reply {
        read(self.open(line, headers, body))
    }

    pub(crate) fn get(&self, path: &str) -> Reply {
        self.request(&format!("GET {path}"), "", "")
    }

    pub(crate) fn post(&self, path: &str, body: Value) -> Reply {
        self.request(&format!("POST {path}"), "", &body.to_string())
    }

    /// A game between a human as X and `o`.
    pub(crate) fn create(&self, o: Value) -> Ticket {
        Ticket::new(&self.post("/api/games", json!({ "x": { "kind": "human" }, "o": o })).json())
    }

    pub(crate) fn act(&self, ticket: &Ticket, action: &str, body: Value) -> Reply {
        self.request(&format!("POST {}/{action}", ticket.route), &ticket.header(), &body.to_string())
    }

    /// The game, as soon as `is_ready`.
    pub(crate) fn wait_for(&self, ticket: &Ticket, is_ready: impl Fn(&Value) -> bool) -> Value {
        let mut query = String::new();
        for _ in 0..100 {
            let game = self.get(&format!("{}{query}", ticket.route)).json();
            if is_ready(&game) {
                return game;
            }
            query = format!("?after={}", game["version"]);
        }
        panic!("the game never got there");
    }
}

pub(crate) fn read(mut stream: TcpStream) -> Reply {
    let mut bytes = Vec::new();
    // A server that refuses a request unread may reset the connection after its answer.
    let _ = stream.read_to_end(&mut bytes);
    let text = String::from_utf8_lossy(&bytes);
    let (head, body) = text.split_once("\r\n\r\n").unwrap();
    Reply { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
}
