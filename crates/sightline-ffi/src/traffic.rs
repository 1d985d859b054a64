//! What passes between a server and its clients.

use bytemuck::CheckedBitPattern;

use crate::values::{Channel, Extent, Viewer};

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
