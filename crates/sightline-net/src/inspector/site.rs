//! The inspector's routes, and who may use them. All of this runs on the HTTP server's threads.

use std::sync::mpsc::{self, SyncSender};
use std::time::Duration;

use super::query::Query;
use super::snapshot::Snapshot;
use crate::crypto::sha256;
use crate::http::{Request, Response, Routes};

const SCRIPT: &str = "text/javascript; charset=utf-8";
/// These are the same for every game, so they need no token.
const FILES: &[(&str, &str, &str)] = &[
    ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("/page.css", "text/css; charset=utf-8", include_str!("page/page.css")),
    ("/canvas.js", SCRIPT, include_str!("page/canvas.js")),
    ("/charts.js", SCRIPT, include_str!("page/charts.js")),
    ("/choice.js", SCRIPT, include_str!("page/choice.js")),
    ("/gestures.js", SCRIPT, include_str!("page/gestures.js")),
    ("/map.js", SCRIPT, include_str!("page/map.js")),
    ("/page.js", SCRIPT, include_str!("page/page.js")),
    ("/panel.js", SCRIPT, include_str!("page/panel.js")),
    ("/pulse.js", SCRIPT, include_str!("page/pulse.js")),
    ("/viewers.js", SCRIPT, include_str!("page/viewers.js")),
];
const POLICY: &str = "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'";
const TIMEOUT: Duration = Duration::from_secs(3);

/// A query on its way to the game's thread.
pub(super) struct PendingQuery {
    pub(super) query: Query,
    pub(super) reply: SyncSender<Snapshot>,
}

pub(super) fn routes(token: Option<&str>, queries: SyncSender<PendingQuery>) -> Routes {
    // Hashes are compared, so the time that a comparison takes says nothing of the token.
    let secret = token.map(|token| sha256(token.as_bytes()));
    let routes = Routes::new().get("/snapshot", move |request| answer(request, secret, &queries));
    FILES.iter().fold(routes, |routes, &(path, content_type, text)| {
        routes.get(path, move |_| {
            Response::new(200, content_type, text).header("Content-Security-Policy", POLICY)
        })
    })
}

fn answer(request: &Request, secret: Option<[u8; 32]>, queries: &SyncSender<PendingQuery>) -> Response {
    // Another site's page couldn't read the answer, but it could keep the game busy.
    if request.header("sec-fetch-site").is_some_and(|site| !matches!(site, "same-origin" | "none")) {
        return Response::text(403, "only the inspector's own page may ask for a snapshot\n");
    }
    let given = request.header("authorization").and_then(|value| value.strip_prefix("Bearer "));
    if secret.is_some() && given.map(|token| sha256(token.as_bytes())) != secret {
        return Response::text(
            401,
            "the token is missing or wrong; add #token=TOKEN to the page's address\n",
        )
        .header("WWW-Authenticate", "Bearer");
    }
    let query = match Query::parse(request) {
        Ok(query) => query,
        Err(fault) => return Response::text(400, fault),
    };
    let (reply, replied) = mpsc::sync_channel(1);
    let is_queued = queries.try_send(PendingQuery { query, reply }).is_ok();
    let snapshot = if is_queued { replied.recv_timeout(TIMEOUT).ok() } else { None };
    match snapshot.map(|snapshot| serde_json::to_vec(&snapshot)) {
        Some(Ok(json)) => Response::new(200, "application/json", json),
        Some(Err(error)) => Response::text(500, format!("{error}\n")),
        None => Response::text(503, "the game is not ticking, or too many pages are waiting for it\n"),
    }
}
