//! Writing a response.

use std::io::{self, Write};

use http::StatusCode;

/// The answer to a [`Request`](super::Request). Browsers are told not to cache it or guess its type.
#[derive(Clone, Debug)]
pub struct Response {
    status: u16,
    headers: String,
    body: Vec<u8>,
}

impl Response {
    /// A response with any status and type.
    pub fn new(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: String::new(), body: body.into() }
            .header("Content-Type", content_type)
            .header("Cache-Control", "no-store")
            .header("X-Content-Type-Options", "nosniff")
    }

    /// A response in plain text.
    pub fn text(status: u16, body: impl Into<String>) -> Self {
        Self::new(status, "text/plain; charset=utf-8", body.into())
    }

    /// Adds a header. Control characters are left out, so that a value can't start another.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.extend(format!("{name}: {value}").chars().filter(|c| !c.is_control()));
        self.headers.push_str("\r\n");
        self
    }

    pub(super) fn write(&self, out: &mut impl Write, with_body: bool) -> io::Result<()> {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let (headers, size) = (&self.headers, self.body.len());
        let head =
            format!("HTTP/1.1 {status}\r\n{headers}Content-Length: {size}\r\nConnection: close\r\n\r\n");
        out.write_all(head.as_bytes())?;
        if with_body { out.write_all(&self.body) } else { Ok(()) }
    }
}
