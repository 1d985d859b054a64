//! What passes between a server and its clients.

use bytemuck::CheckedBitPattern;
use sightline::ViewerMut;

use crate::boundary::{Count, Failure, Handle, In, Out, Result, Stride, guard};
use crate::server::Server;
use crate::status::Status;
use crate::values::{Buffer, Channel, Extent, Viewer};

/// One whole message or datagram.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(C)]
pub struct Payload {
    /// Whose client it is for, or from. In a client's own payloads it is zero.
    pub viewer: Viewer,
    /// Its bytes.
    pub body: Extent,
    /// How it must travel.
    pub channel: Channel,
}

/// One of a client's inputs.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ClientInput {
    /// Whose it is.
    pub viewer: Viewer,
    /// Inputs count from 1. A gap means that all copies of those between were lost.
    pub number: u64,
    /// The moment that the client says it was showing, in ticks, for a rewind.
    pub render_time: f64,
    /// Its bytes.
    pub body: Extent,
}

/// A client's reliable message.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ClientMessage {
    /// Whose it is.
    pub viewer: Viewer,
    /// Its bytes.
    pub body: Extent,
}

/// Copies out all of the last tick's payloads, for the transport to send in this order.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_payloads(
    server: Handle<Server>,
    payloads: Out<Payload>,
    stride: Stride,
    capacity: Count,
    count: Out<usize>,
    bodies: Out<Buffer>,
) -> Status {
    guard(|| {
        let (list, bodies) = (payloads.records(stride, capacity, count)?, bodies.bytes("bodies")?);
        server.engine(|server| {
            list.fill_with(bodies, server.payloads(), |payload, bodies| Payload {
                viewer: payload.viewer.into(),
                body: bodies.append(payload.bytes),
                channel: payload.channel.into(),
            })
        })
    })
}

/// Takes in a batch of payloads from clients. Their bytes are among the `length` at `bodies`.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_receive(
    server: Handle<Server>,
    payloads: In<Payload>,
    stride: Stride,
    count: Count,
    bodies: In<u8>,
    length: Count,
    statuses: Out<Status>,
) -> Status {
    guard(|| {
        let (payloads, bodies) =
            (payloads.records("payloads", stride, count)?, bodies.bytes("bodies", length)?);
        server.engine(|server| {
            let receive = |payload: Result<Payload>| {
                let Payload { viewer, body, channel } = payload?;
                let body = bodies.get(body.offset..).and_then(|rest| rest.get(..body.length));
                let body = body.ok_or_else(|| Failure::bad_argument("its body is not within `bodies`"))?;
                Ok(server.receive(viewer.into(), channel.into(), body)?)
            };
            statuses.report(count, payloads.map(receive))
        })
    })
}

/// Takes every viewer's new inputs. Each comes at most once, in order. Clients are told on the next tick that
/// their pawns' poses include these, so apply them before it.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_take_inputs(
    server: Handle<Server>,
    inputs: Out<ClientInput>,
    stride: Stride,
    capacity: Count,
    count: Out<usize>,
    bodies: Out<Buffer>,
) -> Status {
    guard(|| {
        let (list, bodies) = (inputs.records(stride, capacity, count)?, bodies.bytes("bodies")?);
        server.with(|Server { engine, inputs, viewers, .. }| {
            inputs.deliver(list, bodies, |inputs| {
                each_viewer(engine, viewers, |viewer, inbox| {
                    while let Some(input) = inbox.next_input() {
                        let (number, render_time) = (input.number(), input.render_time().ticks());
                        let body = inputs.append(input.bytes());
                        inputs.push(ClientInput { viewer, number, render_time, body });
                    }
                });
            })
        })
    })
}

/// Takes every viewer's new messages. Call it on every tick: once 4 MiB of a client's are unread, more are
/// refused.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_take_messages(
    server: Handle<Server>,
    messages: Out<ClientMessage>,
    stride: Stride,
    capacity: Count,
    count: Out<usize>,
    bodies: Out<Buffer>,
) -> Status {
    guard(|| {
        let (list, bodies) = (messages.records(stride, capacity, count)?, bodies.bytes("bodies")?);
        server.with(|Server { engine, messages, viewers, .. }| {
            messages.deliver(list, bodies, |messages| {
                each_viewer(engine, viewers, |viewer, inbox| {
                    while let Some(message) = inbox.next_message() {
                        let body = messages.append(message.bytes());
                        messages.push(ClientMessage { viewer, body });
                    }
                });
            })
        })
    })
}

fn each_viewer(
    server: &mut sightline::Server,
    ids: &mut Vec<sightline::ViewerId>,
    mut visit: impl FnMut(Viewer, &mut ViewerMut),
) {
    ids.extend(server.viewers().map(|viewer| viewer.id()));
    for id in ids.drain(..) {
        visit(id.into(), &mut server.viewer_mut(id).expect("it was just listed"));
    }
}
