//! Scripts and their answers over one WebSocket, in Gremlin Server's protocol.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::{self, Message};
use tokio_tungstenite::{Connector, MaybeTlsStream, WebSocketStream};
use uuid::Uuid;

use super::graphson;
use crate::network::{Endpoint, Unready};

const MIME_TYPE: &str = "application/vnd.gremlin-v3.0+json";
/// Where every server listens, and so the path that users write in a URL.
const PATH: &str = "gremlin";

const LAST_BATCH: u16 = 200;
const NO_CONTENT: u16 = 204;
const BATCH: u16 = 206;
const LOG_IN: u16 = 407;
pub(super) const TIMEOUT: u16 = 598;

pub(super) struct Socket {
    stream: WebSocketStream<MaybeTlsStream<TcpStream>>,
    endpoint: Endpoint,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum ScriptError {
    #[error("{0}")]
    Broken(String),
    /// `code` is the class of the exception at the root, or else the status.
    #[error("{message}")]
    Answered { status: u16, code: String, message: String },
}

#[derive(Deserialize)]
struct Reply {
    status: Status,
    result: Batch,
}

#[derive(Deserialize)]
struct Status {
    code: u16,
    message: Option<String>,
    #[serde(default)]
    attributes: Json,
}

#[derive(Deserialize)]
struct Batch {
    data: Json,
}

impl Socket {
    pub async fn open(endpoint: &Endpoint) -> Result<Socket, Unready> {
        let (url, tls) = (format!("{endpoint}/{PATH}"), trusting(endpoint)?);
        let opened = tokio_tungstenite::connect_async_tls_with_config(url, None, true, tls).await;
        let (stream, _) = opened.map_err(|error| match error {
            // TLS reports a bad certificate as invalid data.
            tungstenite::Error::Io(cause) if cause.kind() != std::io::ErrorKind::InvalidData => {
                Unready::Down(cause.to_string())
            }
            other => Unready::Unusable(other.to_string()),
        })?;
        Ok(Socket { stream, endpoint: endpoint.clone() })
    }

    /// Runs a script in a transaction of its own, and gives its items as GraphSON. The server stops
    /// it after `limit`, if it can.
    pub async fn run(&mut self, script: &str, limit: Duration) -> Result<Vec<Json>, ScriptError> {
        let source = self.endpoint.database.as_deref().filter(|name| *name != PATH).unwrap_or("g");
        // Only `g` is renewed by an alias, when a reset has replaced the graph.
        let prelude = if script.contains("graph") { "graph = g.getGraph(); " } else { "" };
        let arguments = json!({
            "gremlin": format!("{prelude}{script}"),
            "language": "gremlin-groovy",
            "aliases": {"g": source},
            "evaluationTimeout": limit.as_millis().max(1),
            "batchSize": 1024,
        });
        let id = Uuid::new_v4();
        self.send(id, "eval", arguments).await?;
        let (mut items, mut has_logged_in) = (Vec::new(), false);
        loop {
            let Reply { status, result } = self.receive().await?;
            match status.code {
                LOG_IN if !has_logged_in => {
                    has_logged_in = true;
                    self.send(id, "authentication", self.login()).await?;
                }
                BATCH => items.extend(graphson::items(result.data)),
                LAST_BATCH | NO_CONTENT => {
                    items.extend(graphson::items(result.data));
                    return Ok(items);
                }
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

    async fn send(&mut self, id: Uuid, op: &str, arguments: Json) -> Result<(), ScriptError> {
        let request =
            json!({"requestId": id.to_string(), "op": op, "processor": "", "args": arguments});
        let frame = format!("{}{MIME_TYPE}{request}", char::from(MIME_TYPE.len() as u8));
        self.stream.send(Message::binary(frame)).await.map_err(broken)
    }

    async fn receive(&mut self) -> Result<Reply, ScriptError> {
        loop {
            match self.stream.next().await.transpose().map_err(broken)? {
                None | Some(Message::Close(_)) => {
                    return Err(broken("the server closed the connection"));
                }
                Some(Message::Ping(_) | Message::Pong(_)) => {}
                Some(reply) => return serde_json::from_slice(&reply.into_data()).map_err(broken),
            }
        }
    }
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
            ScriptError::Answered { status: TIMEOUT, message, .. } => Unready::NotYet(message),
            ScriptError::Answered { message, .. } => Unready::Unusable(message),
        }
    }
}

/// `None` leaves TLS to the system's authorities.
fn trusting(endpoint: &Endpoint) -> Result<Option<Connector>, Unready> {
    let Some(file) = &endpoint.tls_ca else { return Ok(None) };
    let unusable = |why: &dyn std::error::Error| Unready::Unusable(format!("{file:?}: {why}"));
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_file_iter(file).map_err(|why| unusable(&why))? {
        roots.add(certificate.map_err(|why| unusable(&why))?).map_err(|why| unusable(&why))?;
    }
    #[allow(deprecated, reason = "it takes the provider that the other clients are built with")]
    let config = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    Ok(Some(Connector::Rustls(Arc::new(config))))
}
