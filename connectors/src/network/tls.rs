//! Whom a TLS connection trusts.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{
    ClientConfig, ConfigBuilder, DigitallySignedStruct, RootCertStore, SignatureScheme,
    WantsVerifier,
};
use rustls_platform_verifier::ConfigVerifierExt;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use super::{Endpoint, Unready};

pub(crate) async fn wrap(
    tcp: TcpStream,
    endpoint: &Endpoint,
    trust: ClientConfig,
) -> Result<TlsStream<TcpStream>, Unready> {
    let name = ServerName::try_from(endpoint.bare_host().to_owned());
    let name = name.map_err(|why| Unready::Unusable(why.to_string()))?;
    Ok(TlsConnector::from(Arc::new(trust)).connect(name, tcp).await?)
}

/// Trusts the authority of `--tls-ca`, or else those of the system.
pub(crate) fn trusting(endpoint: &Endpoint) -> Result<ClientConfig, Unready> {
    let Some(pem) = &endpoint.tls_ca else {
        return ClientConfig::with_platform_verifier()
            .map_err(|why| Unready::Unusable(why.to_string()));
    };
    let unusable = |why: &dyn std::error::Error| Unready::Unusable(format!("--tls-ca: {why}"));
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_slice_iter(pem.as_bytes()) {
        roots.add(certificate.map_err(|why| unusable(&why))?).map_err(|why| unusable(&why))?;
    }
    Ok(builder().with_root_certificates(roots).with_no_client_auth())
}

/// For a URL whose scheme says that the certificate is self-signed.
pub(crate) fn trusting_anyone() -> ClientConfig {
    let builder = builder();
    let schemes = builder.crypto_provider().signature_verification_algorithms.supported_schemes();
    let anyone = Arc::new(Anyone(schemes));
    builder.dangerous().with_custom_certificate_verifier(anyone).with_no_client_auth()
}

#[allow(deprecated, reason = "it takes the provider that the other clients are built with")]
fn builder() -> ConfigBuilder<ClientConfig, WantsVerifier> {
    ClientConfig::builder()
}

#[derive(Debug)]
struct Anyone(Vec<SignatureScheme>);

impl ServerCertVerifier for Anyone {
    fn verify_server_cert(
        &self,
        _certificate: &CertificateDer,
        _chain: &[CertificateDer],
        _name: &ServerName,
        _ocsp: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _message: &[u8],
        _certificate: &CertificateDer,
        _signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        _message: &[u8],
        _certificate: &CertificateDer,
        _signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.clone()
    }
}
