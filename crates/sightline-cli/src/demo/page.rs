//! Serves the page from which a person joins. It is all in the binary.

use std::net::SocketAddr;

use include_dir::{Dir, DirEntry, include_dir};
use serde_json::json;
use sightline_net::http::{HttpServer, Response, Routes};
use sightline_net::{CertificateHash, Result};

use super::arena::rules_for_clients;

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/demo/page");

/// Serves it at the game's own address, over TCP, beside `more` routes.
pub(super) fn serve(
    game: SocketAddr,
    hash: CertificateHash,
    inspector: &str,
    more: Routes,
) -> Result<HttpServer> {
    let url = format!("https://{game}");
    let (hash, rules) = (hash.to_string(), rules_for_clients());
    let setup = json!({ "url": url, "certificateHash": hash, "inspector": inspector, "rules": rules });
    let policy = format!("default-src 'self'; connect-src 'self' {url}");
    let routes = add_files(add_files(more, "", &FILES), "/client", &sightline_js::SOURCE)
        .get("/setup.json", move |_| Response::new(200, "application/json", setup.to_string()))
        .get("/", move |_| {
            Response::new(200, "text/html; charset=utf-8", include_str!("page/index.html"))
                .header("Content-Security-Policy", &policy)
        });
    HttpServer::bind(game, routes)
}

fn add_files(routes: Routes, prefix: &str, folder: &'static Dir<'static>) -> Routes {
    folder.entries().iter().fold(routes, |routes, entry| match entry {
        DirEntry::Dir(folder) => add_files(routes, prefix, folder),
        DirEntry::File(file) => {
            let content_type = match file.path().extension().and_then(|extension| extension.to_str()) {
                Some("js") => "text/javascript; charset=utf-8",
                Some("css") => "text/css; charset=utf-8",
                Some("svg") => "image/svg+xml",
                _ => return routes,
            };
            routes.file(&format!("{prefix}/{}", file.path().display()), content_type, file.contents())
        }
    })
}
