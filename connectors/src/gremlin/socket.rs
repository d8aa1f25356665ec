//! Scripts and their answers over one WebSocket, in Gremlin Server's protocol.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use gdbfuzz_case::{Failure, FailureKind};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value as Json, json};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::{self, Message};
use tokio_tungstenite::{Connector, MaybeTlsStream, WebSocketStream};
use uuid::Uuid;

use super::graphson;
use crate::network::{Endpoint, Unready, tls};

const GRAPHSON_3: &str = "application/vnd.gremlin-v3.0+json";
/// The only text that a server speaks if its configuration names no serializers. It loses the types
/// of a map's keys, so such a server is made to write each result as a string of GraphSON 3.
const GRAPHSON_2: &str = "application/vnd.gremlin-v2.0+json";
const WRITE_GRAPHSON_3: &str = "org.apache.tinkerpop.gremlin.structure.io.graphson.GraphSONMapper\
    .build().addDefaultXModule(true).create().createMapper().writeValueAsString(\
    org.apache.tinkerpop.gremlin.util.iterator.IteratorUtils.asList";
/// Where every server listens, and so the path that users write in a URL.
const PATH: &str = "gremlin";

const LAST_BATCH: u16 = 200;
const NO_CONTENT: u16 = 204;
const BATCH: u16 = 206;
pub(super) const NOT_LOGGED_IN: u16 = 401;
pub(super) const FORBIDDEN: u16 = 403;
const LOG_IN: u16 = 407;
pub(super) const TOO_MANY_REQUESTS: u16 = 429;
pub(super) const TEMPORARY: u16 = 596;
pub(super) const TIMEOUT: u16 = 598;

pub(super) struct Socket {
    stream: WebSocketStream<MaybeTlsStream<TcpStream>>,
    endpoint: Endpoint,
    /// The server makes the session when it is first named, and ends it with the socket.
    session: Uuid,
    pub is_in_session: bool,
    mime_type: &'static str,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum ScriptError {
    #[error("{0}")]
    Broken(String),
    #[error("{0}")]
    Unreadable(Failure),
    #[error(
        "it speaks neither GraphSON 3 nor 2: add GraphSONMessageSerializerV3 to its serializers"
    )]
    OtherSerializer,
    /// `code` is the class of the exception at the root, or else the status.
    #[error("{message}")]
    Answered { status: u16, code: String, message: String },
}

#[derive(Deserialize)]
struct Reply<Data> {
    status: Status,
    result: Batch<Data>,
}

#[derive(Deserialize)]
struct Status {
    code: u16,
    message: Option<String>,
    #[serde(default)]
    attributes: Json,
}

#[derive(Deserialize)]
struct Batch<Data> {
    data: Data,
}

impl Socket {
    pub async fn open(endpoint: &Endpoint) -> Result<Socket, Unready> {
        let (url, mut tls) = (format!("{endpoint}/{PATH}"), None);
        if endpoint.tls_ca.is_some() {
            tls = Some(Connector::Rustls(Arc::new(tls::trusting(endpoint)?)));
        }
        let opened = tokio_tungstenite::connect_async_tls_with_config(url, None, true, tls).await;
        let (stream, _) = opened.map_err(|error| match error {
            tungstenite::Error::Io(cause) => cause.into(),
            other => Unready::Unusable(other.to_string()),
        })?;
        Ok(Socket {
            stream,
            endpoint: endpoint.clone(),
            session: Uuid::new_v4(),
            is_in_session: false,
            mime_type: GRAPHSON_3,
        })
    }

    /// Runs a script in a transaction of its own, and gives its items as GraphSON. The server stops
    /// it after `limit`, if it can.
    pub async fn run(
        &mut self,
        script: &str,
        bindings: Json,
        limit: Duration,
    ) -> Result<Vec<Json>, ScriptError> {
        if self.mime_type == GRAPHSON_3 {
            match self.evaluate(script, bindings.clone(), limit).await {
                Err(ScriptError::OtherSerializer) => self.mime_type = GRAPHSON_2,
                answer => return answer,
            }
        }
        let script = format!("{WRITE_GRAPHSON_3}({{ ->\n{script}\n}}.call()))");
        let items = self.evaluate(&script, graphson::untyped(bindings), limit).await?;
        let text = items.first().and_then(Json::as_str).unwrap_or_default();
        serde_json::from_str(text)
            .map(graphson::items)
            .map_err(|cause| ScriptError::Unreadable(unreadable(FailureKind::Limit, &cause)))
    }

    async fn evaluate(
        &mut self,
        script: &str,
        bindings: Json,
        limit: Duration,
    ) -> Result<Vec<Json>, ScriptError> {
        let source = self.endpoint.database.as_deref().filter(|name| *name != PATH).unwrap_or("g");
        // Only `g` is renewed by an alias, when a reset has replaced the graph.
        let prelude = if script.contains("graph") { "graph = g.getGraph(); " } else { "" };
        let arguments = json!({
            "gremlin": format!("{prelude}{script}"),
            "language": "gremlin-groovy",
            "bindings": bindings,
            "aliases": {"g": source},
            "evaluationTimeout": limit.as_millis().max(1),
            "batchSize": 1024,
        });
        let id = Uuid::new_v4();
        self.send(id, "eval", arguments).await?;
        let (mut items, mut has_logged_in, mut unreadable) = (Vec::new(), false, None);
        loop {
            let (status, batch) = read(&self.receive().await?)?;
            match batch {
                Ok(batch) => items.extend(batch),
                // The other batches are still read, or the next script would get them.
                Err(failure) => unreadable = Some(ScriptError::Unreadable(failure)),
            }
            match status.code {
                LOG_IN if !has_logged_in => {
                    has_logged_in = true;
                    self.send(id, "authentication", self.login()).await?;
                }
                BATCH => {}
                LAST_BATCH | NO_CONTENT => return unreadable.map_or(Ok(items), Err),
                _ => return Err(status.into()),
            }
        }
    }

    fn login(&self) -> Json {
        let user = self.endpoint.user.as_deref().unwrap_or_default();
        let password = self.endpoint.password.as_ref().map_or("", |password| &password.0);
        let plain = data_encoding::BASE64.encode(format!("\0{user}\0{password}").as_bytes());
        json!({"saslMechanism": "PLAIN", "sasl": plain})
    }

    async fn send(&mut self, id: Uuid, op: &str, mut arguments: Json) -> Result<(), ScriptError> {
        let mut processor = "";
        if self.is_in_session {
            (processor, arguments["session"]) = ("session", self.session.to_string().into());
        }
        let request = json!({"requestId": id.to_string(), "op": op, "processor": processor, "args": arguments});
        let mime_type = self.mime_type;
        let frame = format!("{}{mime_type}{request}", char::from(mime_type.len() as u8));
        self.stream.send(Message::binary(frame)).await.map_err(broken)
    }

    async fn receive(&mut self) -> Result<tungstenite::Bytes, ScriptError> {
        loop {
            match self.stream.next().await.transpose().map_err(broken)? {
                None | Some(Message::Close(_)) => {
                    return Err(broken("the server closed the connection"));
                }
                Some(Message::Ping(_) | Message::Pong(_)) => {}
                Some(reply) => return Ok(reply.into_data()),
            }
        }
    }
}

/// Gives a reply's status, even if its items cannot be read.
fn read(reply: &[u8]) -> Result<(Status, Result<Vec<Json>, Failure>), ScriptError> {
    // A server that lacks the serializer takes the request for GraphBinary, and complains in that.
    if !reply.starts_with(b"{") {
        return Err(ScriptError::OtherSerializer);
    }
    let cause = match serde_json::from_slice::<Reply<Json>>(reply) {
        Ok(Reply { status, result }) => return Ok((status, Ok(graphson::items(result.data)))),
        Err(cause) => cause,
    };
    let status = serde_json::from_slice::<Reply<IgnoredAny>>(reply).map_err(broken)?.status;
    // Valid text is then nested too deep for gdbfuzz, or has half a character as Java allows.
    let kind =
        if str::from_utf8(reply).is_ok() { FailureKind::Limit } else { FailureKind::Internal };
    Ok((status, Err(unreadable(kind, &cause))))
}

fn unreadable(kind: FailureKind, cause: &serde_json::Error) -> Failure {
    Failure::new(kind, format!("the reply cannot be read: {cause}"))
}

fn broken(why: impl ToString) -> ScriptError {
    ScriptError::Broken(why.to_string())
}

impl From<Status> for ScriptError {
    fn from(Status { code: status, message, attributes }: Status) -> ScriptError {
        let root = graphson::root_exception(&attributes);
        let code = root.unwrap_or_else(|| status.to_string());
        let message = message.filter(|text| !text.is_empty()).unwrap_or_else(|| code.clone());
        ScriptError::Answered { status, code, message }
    }
}

impl From<ScriptError> for Unready {
    fn from(error: ScriptError) -> Unready {
        match error {
            ScriptError::Broken(why) => Unready::Down(why),
            ScriptError::Unreadable(failure) => failure.into(),
            ScriptError::OtherSerializer => Unready::Unusable(error.to_string()),
            ScriptError::Answered { status: TIMEOUT, message, .. } => Unready::Stuck(message),
            ScriptError::Answered { status: TOO_MANY_REQUESTS | TEMPORARY, message, .. } => {
                Unready::NotYet(message)
            }
            ScriptError::Answered { message, .. } => Unready::Unusable(message),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_corrupt_value_is_the_engines_fault_and_one_beyond_gdbfuzz_is_not() {
        let kind = |item: &[u8]| {
            let start = br#"{"status": {"code": 206}, "result": {"data": {"@value": ["#;
            let (status, items) = read(&[start, item, b"]}}}"].concat()).unwrap();
            assert_eq!(status.code, BATCH);
            items.err().map(|failure| failure.kind)
        };
        assert_eq!(kind(br#""a""#), None);
        assert_eq!(kind(b"\"\xC3\x28\""), Some(FailureKind::Internal));
        assert_eq!(kind(br#""\ud83d""#), Some(FailureKind::Limit));
        assert_eq!(kind(&[[b'['; 200], [b']'; 200]].concat()), Some(FailureKind::Limit));
    }
}
