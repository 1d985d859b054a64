//! Error codes.

/// How a call went. Later versions may add failures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Status {
    /// It succeeded.
    Ok = 0,
    /// A pointer or a handle is null.
    NullPointer = 1,
    /// A handle has been freed, was never made, or is of another kind.
    StaleHandle = 2,
    /// An array or a buffer is too small. The call has said how much room it needs, and has lost nothing.
    ShortBuffer = 3,
    /// Text is not UTF-8.
    InvalidUtf8 = 4,
    /// An argument is senseless.
    BadArgument = 5,
    /// The settings are not TOML, or have an unknown key or a senseless value.
    BadConfig = 6,
    /// The entity has been despawned.
    StaleEntity = 7,
    /// The viewer has been removed.
    StaleViewer = 8,
    /// There is no such class, net id, attribute, component, replica, figure or player.
    NotFound = 9,
    /// Something is larger or more numerous than its limit.
    OverLimit = 10,
    /// A living entity has this net id, another socket this address, or another listener this server.
    InUse = 11,
    /// The viewer doesn't hold the entity.
    NotHeld = 12,
    /// A rewind asked for a time that is forgotten, or yet to come.
    OutsideHistory = 13,
    /// Bytes are not what the other end would send.
    BadPayload = 14,
    /// The system gives no socket, or doesn't know the host.
    Network = 15,
    /// A callback asked for an object that is in use, such as the server that called it.
    Busy = 16,
    /// A struct sets a field that is newer than this version of the library.
    Unsupported = 17,
    /// The call met a bug in Sightline. The objects that it used can only be freed.
    Panicked = 18,
}
