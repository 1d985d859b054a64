//! Serves the page from which a person joins. It is all in the binary.

use include_dir::{Dir, DirEntry, include_dir};
use serde_json::json;
use sightline_net::http::{Response, Routes};
use sightline_net::{Listener, Result};

use super::arena::{Island, rules_for_clients};

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/demo/page");

/// Serves it at the game's own address, over TCP, beside the listener's metrics.
pub(super) fn serve(island: Island, game: &Listener, inspector: &str) -> Result<()> {
    let [url, socket] = ["https", "ws"].map(|scheme| format!("{scheme}://{}", game.address()));
    let (hash, rules) = (game.certificate_hash_reader(), rules_for_clients(island));
    let setup = json!({ "url": url, "webSocketUrl": socket, "inspector": inspector, "rules": rules });
    let policy = format!("default-src 'self'; connect-src 'self' {url} {socket}");
    let routes = add_files(Routes::new().monitoring(game.metrics()), "", &FILES);
    let routes = add_files(routes, "/client", &sightline_js::SOURCE)
        .get("/setup.json", move |_| {
            let mut setup = setup.clone();
            setup["certificateHash"] = hash().to_string().into();
            Response::new(200, "application/json", setup.to_string())
        })
        .get("/", move |_| {
            Response::new(200, "text/html; charset=utf-8", include_str!("page/index.html"))
                .header("Content-Security-Policy", &policy)
        });
    game.serve_pages(routes)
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
