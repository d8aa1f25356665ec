//! The servers of one run: a primary, and replicas that each reach it through a proxy.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use gdbfuzz_case::{Failure, FailureKind, NodeName};
use gdbfuzz_connectors::{Connection, Crash, Error, Role, Server, Signals, Target};
use tokio::sync::{Mutex, watch};

use crate::proxy::{LinkState, Proxy};

/// This much is read of the log of each start of a node.
const LOG_BYTES: u64 = 1 << 20;

pub type Servers = Vec<(Box<dyn Server>, Option<Proxy>)>;

/// Starts a new primary, whose port goes into `address`, and its replicas.
pub async fn start(
    target: &Target,
    replicas: u8,
    address: &watch::Sender<Option<u16>>,
) -> Result<Servers, Error> {
    let primary = target.in_role(Role::Primary).start().await?;
    address.send_replace(primary.port());
    let mut servers = vec![(primary, None)];
    for _ in 0..replicas {
        let proxy = Proxy::to(address.subscribe()).await;
        let proxy = proxy.map_err(|cause| Error::Io { action: "start a proxy".into(), cause })?;
        let replica = target.in_role(Role::Replica { port: proxy.port }).start().await?;
        servers.push((replica, Some(proxy)));
    }
    Ok(servers)
}

/// The first is the primary.
pub fn nodes<'a>(servers: &'a mut Servers, address: &watch::Sender<Option<u16>>) -> Vec<Node<'a>> {
    let nodes = servers.iter_mut().zip(0..).map(|((server, link), number)| {
        let address = (number == 0).then(|| address.clone());
        Node::new(NodeName(number), &mut **server, link.as_ref(), address)
    });
    nodes.collect()
}

pub struct Node<'a> {
    pub name: NodeName,
    server: Mutex<&'a mut dyn Server>,
    /// Kept apart from the server, which a request in flight may hold.
    signals: Handle,
    link: Option<&'a Proxy>,
    /// Where the proxies find it, if it is the primary.
    address: Option<watch::Sender<Option<u16>>>,
    /// Odd while an effect keeps it from answering.
    phase: Cell<u32>,
    /// Each start replaces the log file, and an open one stays readable.
    logs: RefCell<Vec<File>>,
}

impl<'a> Node<'a> {
    pub fn new(
        name: NodeName,
        server: &'a mut dyn Server,
        link: Option<&'a Proxy>,
        address: Option<watch::Sender<Option<u16>>>,
    ) -> Node<'a> {
        let (signals, phase, logs) = Default::default();
        let mut node =
            Node { name, server: Mutex::new(server), signals, link, address, phase, logs };
        let server = node.server.get_mut();
        node.signals.0.set(server.signals());
        node.logs.get_mut().extend(server.log_file().and_then(|path| File::open(path).ok()));
        node
    }

    /// Changes whenever an effect stops it or lets it go on. `None` while it is stopped.
    pub fn life(&self) -> Option<u32> {
        Some(self.phase.get()).filter(|phase| phase % 2 == 0)
    }

    pub fn set_stopped(&self, is_stopped: bool) {
        self.phase.set(self.phase.get() + u32::from(self.life().is_some() == is_stopped));
    }

    pub async fn connect(&self) -> Result<Box<dyn Connection>, Failure> {
        self.server.lock().await.connect().await.map_err(unreachable)
    }

    pub async fn connect_client(&self) -> Result<Box<dyn Connection>, Failure> {
        self.server.lock().await.connect_client().await.map_err(unreachable)
    }

    pub fn signal(&self, send: fn(Signals)) {
        self.signals.0.get().into_iter().for_each(send);
    }

    pub fn set_link(&self, link: LinkState) {
        self.link.iter().for_each(|proxy| proxy.set(link));
    }

    /// Forgets the process that is about to end. Its ids may go to other programs.
    pub fn retire(&self) {
        self.signals.0.take();
        self.announce(None);
    }

    pub async fn recover(&self) -> Result<(), Failure> {
        let mut server = self.server.lock().await;
        let recovered = server.recover().await;
        self.adopt(&**server, recovered.is_ok());
        recovered.map_err(|error| Failure::new(FailureKind::Internal, error.to_string()))
    }

    pub async fn reopen(&self, timeout: Duration) -> Result<(), Failure> {
        let mut server = self.server.lock().await;
        let reopened = server.reopen(timeout).await;
        self.adopt(&**server, reopened.is_ok());
        reopened
    }

    fn adopt(&self, server: &dyn Server, is_up: bool) {
        if is_up {
            self.signals.0.set(server.signals());
            self.announce(server.port());
        }
        let mut logs = self.logs.borrow_mut();
        let log = server.log_file().and_then(|path| File::open(path).ok());
        let last = logs.last().map(identity);
        logs.extend(log.filter(|log| Some(identity(log)) != last));
    }

    fn announce(&self, port: Option<u16>) {
        if let Some(address) = &self.address {
            address.send_replace(port);
        }
    }

    pub async fn death(&self) -> Option<Crash> {
        self.server.lock().await.death().await
    }

    pub async fn over_memory_cap(&self) -> Option<Failure> {
        self.server.lock().await.over_memory_cap()
    }

    pub async fn logged_faults(&self) -> Vec<Crash> {
        self.server.lock().await.logged_faults()
    }

    pub fn log(&self) -> String {
        let read = |log: &File| {
            let mut bytes = Vec::new();
            let _ = log.take(LOG_BYTES).read_to_end(&mut bytes);
            String::from_utf8_lossy(&bytes).into_owned()
        };
        Vec::from_iter(self.logs.borrow().iter().map(read)).join("\n(started again)\n")
    }
}

fn unreachable(error: Error) -> Failure {
    Failure::new(FailureKind::ConnectionLost, error.to_string())
}

fn identity(file: &File) -> Option<u64> {
    file.metadata().ok().map(|it| it.ino())
}

/// However a run ends, it leaves no server paused. Links end with their proxies.
#[derive(Default)]
struct Handle(Cell<Option<Signals>>);

impl Drop for Handle {
    fn drop(&mut self) {
        self.0.get().into_iter().for_each(Signals::resume);
    }
}
