//! A TCP proxy on loopback, through which a replica reaches the primary.

use std::io;
use std::net::Ipv4Addr;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::{JoinHandle, JoinSet};

/// A slow link carries so few bytes at a time that it parts most messages.
const SLOW_BYTES: usize = 64;
const SLOW_DELAY: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LinkState {
    Whole,
    Slow,
    /// Connections are closed, and so are new ones.
    Cut,
}

/// A port on loopback. `None` while its server is down, as another program may then take it.
pub type Address = watch::Receiver<Option<u16>>;

/// Dropping it closes the port and every connection.
pub struct Proxy {
    pub port: u16,
    link: watch::Sender<LinkState>,
    task: JoinHandle<()>,
}

impl Proxy {
    pub async fn to(address: Address) -> io::Result<Proxy> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let port = listener.local_addr()?.port();
        let (link, state) = watch::channel(LinkState::Whole);
        let task = tokio::spawn(async move {
            let mut relays = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                let port = *address.borrow();
                if let Some(port) = port {
                    relays.spawn(relay(client, port, state.clone()));
                }
            }
        });
        Ok(Proxy { port, link, task })
    }

    pub fn set(&self, link: LinkState) {
        self.link.send_replace(link);
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn relay(
    mut client: TcpStream,
    port: u16,
    state: watch::Receiver<LinkState>,
) -> io::Result<()> {
    let both_ways = async {
        let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
        client.set_nodelay(true).and(server.set_nodelay(true))?;
        let ((from_client, to_client), (from_server, to_server)) = (client.split(), server.split());
        tokio::select! {
            ended = carry(from_client, to_server, &state) => ended,
            ended = carry(from_server, to_client, &state) => ended,
        }
    };
    let mut changes = state.clone();
    tokio::select! {
        biased;
        _ = changes.wait_for(|link| *link == LinkState::Cut) => Ok(()),
        ended = both_ways => ended,
    }
}

async fn carry(
    mut from: ReadHalf<'_>,
    mut to: WriteHalf<'_>,
    state: &watch::Receiver<LinkState>,
) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 14];
    loop {
        let length = from.read(&mut buffer).await?;
        let mut rest = &buffer[..length];
        if rest.is_empty() {
            return Ok(());
        }
        while rest.len() > SLOW_BYTES && *state.borrow() == LinkState::Slow {
            to.write_all(&rest[..SLOW_BYTES]).await?;
            rest = &rest[SLOW_BYTES..];
            tokio::time::sleep(SLOW_DELAY).await;
        }
        to.write_all(rest).await?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the bytes come back whole.
    async fn echoes(stream: &mut TcpStream) -> bool {
        let (sent, mut heard) = (Vec::from_iter(0..=255), [0; 256]);
        stream.write_all(&sent).await.is_ok()
            && stream.read_exact(&mut heard).await.is_ok()
            && sent == heard
    }

    #[tokio::test]
    async fn a_slow_link_loses_nothing_and_a_cut_one_carries_nothing() {
        let server = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let (address, known) = watch::channel(Some(server.local_addr().unwrap().port()));
        tokio::spawn(async move {
            while let Ok((stream, _)) = server.accept().await {
                let (mut from, mut to) = stream.into_split();
                tokio::spawn(async move { tokio::io::copy(&mut from, &mut to).await });
            }
        });
        let proxy = Proxy::to(known).await.unwrap();
        let connect = async || TcpStream::connect((Ipv4Addr::LOCALHOST, proxy.port)).await.unwrap();

        let mut first = connect().await;
        proxy.set(LinkState::Slow);
        assert!(echoes(&mut first).await);
        proxy.set(LinkState::Cut);
        assert!(!echoes(&mut first).await && !echoes(&mut connect().await).await);
        proxy.set(LinkState::Whole);
        assert!(echoes(&mut connect().await).await);
        address.send_replace(None);
        assert!(!echoes(&mut connect().await).await);
    }
}
