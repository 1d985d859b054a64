//! Which path gets which answer.

use std::collections::BTreeMap;
use std::fmt;

use super::{Request, Response};
use crate::metrics::Metrics;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Handler = Box<dyn Fn(&Request) -> Response + Send + Sync>;

struct Route {
    handler: Handler,
    /// It never waits and says little, so it needs no thread, and is served however many others are under way.
    is_instant: bool,
}

/// What an [`HttpServer`](super::HttpServer) serves. Any other path is not found.
#[derive(Default)]
#[must_use]
pub struct Routes(BTreeMap<String, Route>);

impl Routes {
    /// No routes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Serves one exact path, in place of what served it before. The handler runs on the request's own
    /// thread, so it may wait.
    pub fn get(mut self, path: &str, handler: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        self.0.insert(path.into(), Route { handler: Box::new(handler), is_instant: false });
        self
    }

    /// Serves a file that is embedded in the program.
    pub fn file(self, path: &str, content_type: &'static str, contents: &'static [u8]) -> Self {
        self.get(path, move |_| Response::new(200, content_type, contents))
    }

    /// Serves `/metrics` for Prometheus, and `/health`, which is 200 or 503.
    pub fn monitoring(mut self, metrics: &Metrics) -> Self {
        let (metrics, health) = (metrics.clone(), metrics.clone());
        let health = move |_: &Request| match health.is_healthy() {
            true => Response::text(200, "ok\n"),
            false => Response::text(503, "not ticking\n"),
        };
        self.0.insert("/health".into(), Route { handler: Box::new(health), is_instant: true });
        self.get("/metrics", move |_| Response::new(200, OPEN_METRICS, metrics.render()))
    }

    pub(super) fn is_instant(&self, request: &Request) -> bool {
        self.0.get(&request.path).is_some_and(|route| route.is_instant)
    }

    pub(super) fn answer(&self, request: &Request) -> Response {
        let route = self.0.get(&request.path);
        route.map_or_else(|| Response::text(404, "not found\n"), |route| (route.handler)(request))
    }
}

impl fmt::Debug for Routes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
