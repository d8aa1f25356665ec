use std::fmt;
use std::path::Path;

use percent_encoding::percent_decode_str;
use url::Url;

use super::Unready;
use crate::{Error, Password, Settings};

/// The URL schemes of a protocol. The first plain one is the default.
pub(crate) struct Schemes {
    pub plain: &'static [&'static str],
    pub tls: &'static [&'static str],
    pub port: u16,
}

/// Where a server listens, and how to log in. Displays as a URL without user or password.
#[derive(Clone, Debug)]
pub(crate) struct Endpoint {
    pub scheme: String,
    /// An IPv6 address is in brackets.
    pub host: String,
    pub port: u16,
    pub user: Option<String>,
    pub password: Option<Password>,
    pub database: Option<String>,
    /// What follows the host in the URL, even if a flag names the database.
    pub path: Option<String>,
    /// The text of the PEM file.
    pub tls_ca: Option<String>,
}

impl Endpoint {
    /// Without a URL it is the protocol's usual port on this machine. Flags win over the URL.
    pub fn new(schemes: &Schemes, settings: &Settings) -> Result<Endpoint, Error> {
        // No message quotes the URL: where it is malformed, any part may be a password.
        let mistake = |what: String| Error::Usage(format!("--url {what}"));
        let text = settings.url.as_deref().unwrap_or("127.0.0.1").trim();
        let prefix = if text.contains("://") { "" } else { &format!("{}://", schemes.plain[0]) };
        let url = Url::parse(&format!("{prefix}{text}"));
        let url = url.map_err(|error| mistake(format!("is not a URL: {error}")))?;
        let is_tls = schemes.tls.contains(&url.scheme());
        if !is_tls && !schemes.plain.contains(&url.scheme()) {
            let known = [schemes.plain, schemes.tls].concat().join("://, ");
            return Err(mistake(format!("must start with one of {known}:// for this engine")));
        }
        if url.query().is_some() || url.fragment().is_some() || url.path().contains('@') {
            let advice = "percent-encode any /, ? or # in a password";
            return Err(mistake(format!("takes nothing after the database's name: {advice}")));
        }
        if settings.tls_ca.is_some() && !is_tls {
            let scheme = schemes.tls[0];
            return Err(mistake(format!("must start with {scheme}:// to use a certificate")));
        }
        let decoded = |part: &str| {
            let text = percent_decode_str(part).decode_utf8_lossy().into_owned();
            Some(text).filter(|text| !text.is_empty())
        };
        let password = url.password().and_then(decoded).map(Password);
        let path = decoded(url.path().trim_matches('/'));
        Ok(Endpoint {
            scheme: url.scheme().into(),
            host: url.host_str().ok_or_else(|| mistake("names no host".into()))?.into(),
            port: url.port().unwrap_or(schemes.port),
            user: settings.user.clone().or_else(|| decoded(url.username())),
            password: settings.password.clone().or(password),
            database: settings.database.clone().or_else(|| path.clone()),
            path,
            tls_ca: settings.tls_ca.as_deref().map(read_certificate).transpose()?,
        })
    }

    pub fn unusable(&self, why: Unready) -> Error {
        let address = self.to_string();
        match why {
            Unready::Foreign(what) => Error::Foreign { address, what },
            Unready::Stuck(why) => Error::Stuck { address, why },
            _ => Error::Connect { address, why: why.to_string() },
        }
    }

    /// An IPv6 address is without its brackets.
    pub fn bare_host(&self) -> &str {
        self.host.trim_matches(['[', ']'])
    }
}

/// The clients would take a file without a certificate, and then distrust every server.
fn read_certificate(file: &Path) -> Result<String, Error> {
    const OPENING: &str = "-----BEGIN CERTIFICATE-----";
    let unusable = |why: String| Error::Usage(format!("cannot use {file:?} for --tls-ca: {why}"));
    let text = gdbfuzz_case::read_text(file).map_err(|error| unusable(error.to_string()))?;
    if text.lines().any(|line| line.starts_with(OPENING)) {
        return Ok(text);
    }
    Err(unusable(format!("no line starts with {OPENING}: save it as PEM")))
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}://{}:{}", self.scheme, self.host, self.port)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCHEMES: Schemes = Schemes { plain: &["db"], tls: &["dbs"], port: 7 };

    fn parse(url: &str) -> Result<Endpoint, Error> {
        Endpoint::new(&SCHEMES, &Settings { url: Some(url.into()), ..Settings::default() })
    }

    #[test]
    fn a_url_gives_the_login_and_never_shows_the_password() {
        let endpoint = parse("DBS://ann:s%40cret@[::1]/sales").unwrap();
        assert_eq!(endpoint.to_string(), "dbs://[::1]:7");
        assert_eq!(endpoint.user.as_deref(), Some("ann"));
        assert_eq!(endpoint.password, Some(Password("s@cret".into())));
        assert_eq!(endpoint.database.as_deref(), Some("sales"));
        assert!(!format!("{endpoint:?}").contains("cret"));
        assert_eq!(parse("localhost:9").unwrap().to_string(), "db://localhost:9");
    }

    #[test]
    fn a_file_without_a_certificate_is_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for (start, is_taken) in [("note\r\n", true), ("\u{feff}", true), ("# ", false)] {
            std::fs::write(&file, format!("{start}-----BEGIN CERTIFICATE-----\r\n")).unwrap();
            assert_eq!(read_certificate(file.path()).is_ok(), is_taken);
        }
    }

    #[test]
    fn a_malformed_url_is_not_quoted() {
        for url in ["db://a:secret@", "x://a:secret@h", "db://a:1/secret@h", "db://a:1#secret@h"] {
            let error = parse(url).unwrap_err();
            assert!(error.is_usage() && !error.to_string().contains("secret"), "{url}: {error}");
        }
    }
}
