//! TLS as nREPL uses it: a private authority signs a certificate for each side.

use std::sync::Arc;
use std::{fmt, io};

use futures::FutureExt;
use futures::future::BoxFuture;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::client::WebPkiServerVerifier;
use tokio_rustls::rustls::client::danger::{
    HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier,
};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use tokio_rustls::rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};

use super::{Dial, Endpoint, Socket};

/// What a client needs to reach a server over TLS.
#[derive(Clone)]
pub struct Tls {
    config: Arc<ClientConfig>,
    server_name: Option<ServerName<'static>>,
}

impl fmt::Debug for Tls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tls").field("server_name", &self.server_name).finish_non_exhaustive()
    }
}

/// The text of a keys file. It is neither `Display` nor `Debug`, and its errors are constants,
/// because the parser's own errors quote it.
struct Keys<'a>(&'a str);

impl Keys<'_> {
    fn pem(&self) -> &[u8] {
        self.0.trim_start_matches('\u{feff}').as_bytes()
    }

    fn certificates(&self) -> Result<Vec<CertificateDer<'static>>, &'static str> {
        CertificateDer::pem_slice_iter(self.pem()).collect::<Result<_, _>>().map_err(|_| {
            if self.0.contains(r"\n") {
                r"it has the two characters \n in place of line breaks, want PEM with real ones"
            } else {
                "it is not valid PEM, want base64 between -----BEGIN and -----END lines of their own"
            }
        })
    }

    fn private_key(&self) -> Result<PrivateKeyDer<'static>, &'static str> {
        PrivateKeyDer::from_pem_slice(self.pem())
            .map_err(|_| "it holds no private key, want the client's, not encrypted")
    }
}

impl Tls {
    /// `keys` is PEM in nREPL's layout: the authority's certificate, then the client's, and the
    /// client's private key. The server's certificate must be for `server_name` if that is given,
    /// and otherwise for the host that is dialled, unless it names no host at all.
    ///
    /// An error is a constant, so that it can't quote the keys.
    pub fn new(keys: &str, server_name: Option<&str>) -> Result<Self, &'static str> {
        let keys = Keys(keys);
        let certificates = keys.certificates()?;
        let [authority, own @ ..] = &certificates[..] else {
            return Err("it holds no certificate, want the authority's and then the client's");
        };
        let mut roots = RootCertStore::empty();
        roots
            .add(authority.clone())
            .map_err(|_| "its first certificate is not valid X.509, want the authority's")?;
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds anywhere")]
        let provider = Arc::new(tokio_rustls::rustls::crypto::ring::default_provider());
        let usual =
            WebPkiServerVerifier::builder_with_provider(Arc::new(roots), Arc::clone(&provider))
                .build()
                .expect("there is a root, and no revocation list");
        let verifier = Arc::new(Verifier { usual, may_be_nameless: server_name.is_none() });
        let config = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .expect("ring has ciphers for them");
        let config = config.dangerous().with_custom_certificate_verifier(verifier);
        let config = if own.is_empty() {
            config.with_no_client_auth()
        } else {
            config.with_client_auth_cert(own.to_vec(), keys.private_key()?).map_err(|_| {
                "its private key doesn't fit its second certificate, \
                 want the client's X.509 v3 certificate and its RSA, ECDSA or Ed25519 key"
            })?
        };
        let server_name = server_name
            .map(|name| ServerName::try_from(name.to_owned()))
            .transpose()
            .map_err(|_| "its `server-name` is not valid, want a host name or an IP address")?;
        Ok(Self { config: Arc::new(config), server_name })
    }

    pub fn around(&self, carrier: Endpoint) -> Endpoint {
        Endpoint::Custom(Arc::new(Secured { tls: self.clone(), carrier }))
    }
}

/// Whether TLS itself, rather than the connection under it, raised this.
pub(crate) fn is_tls_error(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|cause| cause.is::<Error>())
}

struct Secured {
    tls: Tls,
    carrier: Endpoint,
}

impl Secured {
    fn server_name(&self) -> io::Result<ServerName<'static>> {
        let host = match &self.carrier {
            Endpoint::Tcp(address) => address.rsplit_once(':').unwrap_or_default().0,
            _ => "localhost",
        };
        let dialled = || {
            ServerName::try_from(host.trim_matches(['[', ']']).to_owned()).map_err(io::Error::other)
        };
        self.tls.server_name.clone().map_or_else(dialled, Ok)
    }
}

impl Dial for Secured {
    fn dial(&self) -> BoxFuture<'_, io::Result<Socket>> {
        async {
            let Socket { reader, writer, arm_reset } = self.carrier.dial().await?;
            let connector = TlsConnector::from(Arc::clone(&self.tls.config));
            let stream =
                connector.connect(self.server_name()?, tokio::io::join(reader, writer)).await?;
            Ok(Socket { arm_reset, ..Socket::new(stream) })
        }
        .boxed()
    }

    fn carrier(&self) -> Option<Endpoint> {
        Some(self.carrier.clone())
    }
}

impl fmt::Display for Secured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (TLS)", self.carrier)
    }
}

/// The usual verification, except that nREPL's key generator puts no host name in a certificate.
#[derive(Debug)]
struct Verifier {
    usual: Arc<WebPkiServerVerifier>,
    may_be_nameless: bool,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        // The name is looked at last, so this error means that the chain is good.
        match self.usual.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            Err(Error::InvalidCertificate(CertificateError::NotValidForNameContext {
                presented,
                ..
            })) if self.may_be_nameless && presented.is_empty() => {
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}
