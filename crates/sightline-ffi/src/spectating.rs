//! Following another viewer, and clips.

use sightline::Clip;

use crate::boundary::{Count, Handle, In, Out, guard};
use crate::client::Client;
use crate::server::Server;
use crate::status::Status;
use crate::values::{Buffer, Viewer};

/// Has a viewer see what `subject` sees, or with a zero subject through its own eyes again. Unless it follows
/// `with_private`, it goes on reading only the values that it may read itself. That ends when the subject is removed.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_follow(
    server: Handle<Server>,
    viewer: Viewer,
    subject: Viewer,
    with_private: bool,
) -> Status {
    guard(|| {
        server.engine(|server| match (subject.bits != 0).then(|| subject.into()) {
            Some(subject) if with_private => Ok(server.follow_with_private(viewer.into(), subject)?),
            subject => Ok(server.follow(viewer.into(), subject)?),
        })
    })
}

/// Reads through whose eyes a viewer looks, which is zero if they are its own.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_followed(
    server: Handle<Server>,
    viewer: Viewer,
    subject: Out<Viewer>,
) -> Status {
    guard(|| {
        let followed = server.engine(|server| Ok(server.followed(server.viewer(viewer.into())?.id())))?;
        subject.set("subject", followed.map(Into::into).unwrap_or_default())
    })
}

/// Keeps the last so many seconds of what a viewer sees, up to 30, to cut clips from. 0 stops that. Unless it is
/// `with_private`, the recording has only the values that everyone may read.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_record(
    server: Handle<Server>,
    viewer: Viewer,
    seconds: f64,
    with_private: bool,
) -> Status {
    let record =
        if with_private { sightline::Server::record_with_private } else { sightline::Server::record };
    guard(|| server.engine(|server| Ok(record(server, viewer.into(), seconds)?)))
}

/// Sends a viewer the last so many seconds of `subject`'s recording. The clip ends with the next tick.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_send_clip(
    server: Handle<Server>,
    viewer: Viewer,
    subject: Viewer,
    seconds: f64,
) -> Status {
    guard(|| server.engine(|server| Ok(server.send_clip(viewer.into(), subject.into(), seconds)?)))
}

/// Copies out the seconds of a viewer's recording up to the last tick, as a clip of at most 2 MiB.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_cut_clip(
    server: Handle<Server>,
    viewer: Viewer,
    seconds: f64,
    clip: Out<Buffer>,
) -> Status {
    guard(|| {
        server.engine(|server| clip.bytes("clip")?.fill(server.cut_clip(viewer.into(), seconds)?.bytes()))
    })
}

/// Sends a viewer a clip that has been cut.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_forward_clip(
    server: Handle<Server>,
    viewer: Viewer,
    clip: In<u8>,
    length: Count,
) -> Status {
    guard(|| {
        let clip = Clip::from_bytes(clip.bytes("clip", length)?)?;
        server.engine(|server| Ok(server.forward_clip(viewer.into(), &clip)?))
    })
}

/// Makes a client that plays a clip, beside the live one. Update, read and free it like any other. The first update
/// shows the clip's start, and the times after that set its speed.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_playing(
    clip: In<u8>,
    length: Count,
    client: Out<Handle<Client>>,
) -> Status {
    guard(|| {
        let (client, clip) = (client.place("client")?, Clip::from_bytes(clip.bytes("clip", length)?)?);
        client.set(Handle::register(Client::around(sightline::Client::playing(&clip)?))?);
        Ok(())
    })
}
