//! Requests and their answers over one connection, in Bolt 4.
//!
//! Client libraries send a failed statement again and replace a broken connection, both in silence.
//! The first hides an error, and the second lets statements reach a server that nobody has checked.

use gdbfuzz_case::{Failure, FailureKind};
use gdbfuzz_graph::{Parameters, Properties, Row, Table, Value};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::packstream::{decode, encode};
use super::values::{Clock, Structure, malformed};
use crate::network::{Endpoint, Unready, tls};
use crate::server::connection_lost;

const MAGIC: [u8; 4] = [0x60, 0x60, 0xB0, 0x17];
/// Each is written with its minor number first.
const VERSIONS: [[u8; 4]; 4] = [[0, 0, 4, 4], [0, 0, 3, 4], [0, 0, 1, 4], [0, 0, 0, 4]];

const HELLO: u8 = 0x01;
const RESET: u8 = 0x0F;
const RUN: u8 = 0x10;
pub(super) const BEGIN: u8 = 0x11;
pub(super) const COMMIT: u8 = 0x12;
pub(super) const ROLLBACK: u8 = 0x13;
const PULL: u8 = 0x3F;

const SUCCESS: u8 = 0x70;
const RECORD: u8 = 0x71;
const IGNORED: u8 = 0x7E;
const FAILURE: u8 = 0x7F;

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub(super) struct Socket {
    stream: BufReader<Box<dyn Stream>>,
    /// False from a request until its whole answer, and so for ever if that was given up.
    is_in_step: bool,
    clock: Clock,
}

/// Either ends an open transaction.
pub(super) enum RequestError {
    Answered {
        code: String,
        message: String,
    },
    /// The request could not be sent, or its answer could not be read.
    Failed(Failure),
}

impl From<Failure> for RequestError {
    fn from(failure: Failure) -> RequestError {
        RequestError::Failed(failure)
    }
}

#[derive(Default)]
pub(super) struct Answer {
    pub table: Table,
    /// What the server says of the request, such as the plan of a statement.
    pub summary: Properties,
}

impl Socket {
    pub async fn open(endpoint: &Endpoint) -> Result<Socket, Unready> {
        let tcp = TcpStream::connect((endpoint.bare_host(), endpoint.port)).await?;
        tcp.set_nodelay(true)?;
        let mut stream: Box<dyn Stream> = match endpoint.scheme.split_once('+') {
            None => Box::new(tcp),
            Some((_, "ssc")) => Box::new(tls::wrap(tcp, endpoint, tls::trusting_anyone()).await?),
            Some(_) => Box::new(tls::wrap(tcp, endpoint, tls::trusting(endpoint)?).await?),
        };
        stream.write_all(&[&MAGIC, VERSIONS.as_flattened()].concat()).await?;
        stream.flush().await?;
        if !VERSIONS.contains(&stream.read_u32().await?.to_be_bytes()) {
            return Err(Unready::Unusable("it does not speak version 4 of Bolt there".into()));
        }
        let mut socket =
            Socket { stream: BufReader::new(stream), is_in_step: true, clock: Clock::Local };
        socket.log_in(endpoint).await?;
        Ok(socket)
    }

    async fn log_in(&mut self, endpoint: &Endpoint) -> Result<(), Unready> {
        let login = [
            ("user_agent", concat!("gdbfuzz/", env!("CARGO_PKG_VERSION"))),
            ("scheme", "basic"),
            ("principal", endpoint.user.as_deref().unwrap_or("neo4j")),
            ("credentials", endpoint.password.as_ref().map_or("", |password| &password.0)),
        ];
        let patch = ("patch_bolt".to_string(), Value::list(["utc".into()]));
        let login = login.map(|(key, value)| (key.to_string(), value.into()));
        let fields = vec![Value::map(login.into_iter().chain([patch.clone()]))];
        match self.exchange(&[Structure { tag: HELLO, fields }]).await {
            Ok(answer) => {
                if answer.summary.get(&patch.0) == Some(&patch.1) {
                    self.clock = Clock::Utc;
                }
                Ok(())
            }
            Err(RequestError::Failed(failure)) => Err(failure.into()),
            Err(RequestError::Answered { code, message }) if code.contains(".ClientError.") => {
                Err(Unready::Unusable(message))
            }
            Err(RequestError::Answered { message, .. }) => Err(Unready::NotYet(message)),
        }
    }

    pub async fn request(&mut self, tag: u8, fields: Vec<Value>) -> Result<(), RequestError> {
        self.exchange(&[Structure { tag, fields }]).await.map(drop)
    }

    pub async fn run(
        &mut self,
        text: &str,
        parameters: &Parameters,
        options: Value,
    ) -> Result<Answer, RequestError> {
        let run = vec![text.into(), Value::map(parameters.clone()), options];
        let all = vec![Value::map([("n".to_string(), Value::Integer(-1))])];
        self.exchange(&[Structure { tag: RUN, fields: run }, Structure { tag: PULL, fields: all }])
            .await
    }

    /// Leaves the connection ready for the next request, unless it has broken.
    async fn exchange(&mut self, requests: &[Structure]) -> Result<Answer, RequestError> {
        if !std::mem::replace(&mut self.is_in_step, false) {
            return Err(connection_lost("an earlier request has had no answer").into());
        }
        let answer = self.send_and_receive(requests).await;
        self.is_in_step = match &answer {
            Ok(_) => true,
            Err(RequestError::Failed(it)) if it.kind == FailureKind::ConnectionLost => false,
            Err(_) => {
                let reset = Structure { tag: RESET, fields: Vec::new() };
                self.send_and_receive(&[reset]).await.is_ok()
            }
        };
        answer
    }

    async fn send_and_receive(&mut self, requests: &[Structure]) -> Result<Answer, RequestError> {
        self.stream.write_all(&chunked(requests, self.clock)?).await.map_err(connection_lost)?;
        self.stream.flush().await.map_err(connection_lost)?;
        let (mut answer, mut first_error) = (Answer::default(), None);
        let mut unanswered = requests.len();
        while unanswered > 0 {
            match self.receive().await {
                Ok(message) => {
                    unanswered -= usize::from(message.get(1) != Some(&RECORD));
                    if first_error.is_none() {
                        first_error = answer.add(&message).err();
                    }
                }
                // A server may close the connection after it has said why.
                Err(_) if first_error.is_some() => break,
                Err(cause) => return Err(connection_lost(cause).into()),
            }
        }
        first_error.map_or(Ok(answer), Err)
    }

    /// An empty chunk ends a message. By itself it only keeps the connection alive.
    async fn receive(&mut self) -> std::io::Result<Vec<u8>> {
        let mut message = Vec::new();
        loop {
            let (start, size) = (message.len(), usize::from(self.stream.read_u16().await?));
            if size == 0 && start > 0 {
                return Ok(message);
            }
            message.resize(start + size, 0);
            self.stream.read_exact(&mut message[start..]).await?;
        }
    }
}

fn chunked(requests: &[Structure], clock: Clock) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    for request in requests {
        let mut message = Vec::new();
        encode(request, clock, &mut message)?;
        for chunk in message.chunks(u16::MAX.into()) {
            bytes.extend((chunk.len() as u16).to_be_bytes());
            bytes.extend(chunk);
        }
        bytes.extend([0, 0]);
    }
    Ok(bytes)
}

impl Answer {
    fn add(&mut self, message: &[u8]) -> Result<(), RequestError> {
        let Structure { tag, fields } = decode(message)?;
        match (tag, fields.as_slice()) {
            (RECORD, [Value::List(row)]) if row.len() == self.table.columns.len() => {
                self.table.rows.push(Row::from(&row[..]));
            }
            (SUCCESS, [Value::Map(summary)]) => {
                if let Some(Value::List(names)) = summary.get("fields") {
                    self.table.columns = names.iter().map(|name| text(Some(name))).collect();
                }
                self.summary = (**summary).clone();
            }
            (FAILURE, [Value::Map(error)]) => {
                let (code, message) = (text(error.get("code")), text(error.get("message")));
                return Err(RequestError::Answered { code, message });
            }
            (IGNORED, _) => return Err(connection_lost("the server ignored the request").into()),
            _ => return Err(malformed(format_args!("message {tag:#04x} is out of place")).into()),
        }
        Ok(())
    }
}

/// The string, or an empty one for anything else.
pub(super) fn text(value: Option<&Value>) -> String {
    match value {
        Some(Value::String(text)) => text.to_string(),
        _ => String::new(),
    }
}
