//! Reading a request's head.

use std::net::IpAddr;

use super::Response;

pub(super) const MAX_HEAD_SIZE: usize = 32 << 10;
const MAX_HEADERS: usize = 100;

/// A `GET` or `HEAD` request.
#[derive(Debug)]
pub struct Request {
    pub(super) method: String,
    pub(super) path: String,
    query: Vec<(String, String)>,
    headers: Vec<(String, String)>,
}

impl Request {
    /// The decoded value of a query parameter.
    pub fn query(&self, name: &str) -> Option<&str> {
        self.query.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// The value of a header, whose name may be in any letter case.
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// `None` until the head is whole, or known to be senseless. The error is the answer to what isn't a request.
    pub(crate) fn parse(head: &[u8]) -> Option<Result<Self, Response>> {
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut parsed = httparse::Request::new(&mut headers);
        match parsed.parse(head) {
            Ok(status) => status.is_complete().then(|| Ok(Self::new(&parsed))),
            Err(error) => Some(Err(Response::text(400, format!("not an HTTP request: {error}\n")))),
        }
    }

    pub(crate) fn is_for_loopback(&self) -> bool {
        let authority = self.header("host").unwrap_or_default();
        let with_port = authority.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
        let host = with_port.map_or(authority, |(host, _)| host).trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    }

    fn new(parsed: &httparse::Request<'_, '_>) -> Self {
        let target = parsed.path.unwrap_or_default();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let header = |it: &httparse::Header<'_>| (it.name.into(), String::from_utf8_lossy(it.value).into());
        Self {
            method: parsed.method.unwrap_or_default().into(),
            path: path.into(),
            query: form_urlencoded::parse(query.as_bytes()).into_owned().collect(),
            headers: parsed.headers.iter().map(header).collect(),
        }
    }
}
