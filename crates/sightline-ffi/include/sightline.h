// Sightline's C interface. docs/c.md is the guide. This file is generated from crates/sightline-ffi/src.
//
// Failure.  A call returns a status, and sightline_last_error() has the cause. A refused call changes nothing.
// Handles.  A server, client, listener or connection is checked on every call, and freed by sightline_free().
//           Any thread may use one, and calls on it take turns.
// Pointers. Each must be null, or valid for the call and for the length that comes with it. The library keeps
//           none but the authorizer's, and hands out none but the last error. An empty array may be null. Text
//           is UTF-8 and ends in a NUL. No two arguments of a call may overlap, unless it only reads both.
// Growth.   Set a struct's `size` to its sizeof, and `stride` to the sizeof an array's item. Zero the rest of a
//           struct that you pass in. A program then works with every later library.
// Lists.    A call fills an array of `capacity` items and sets `count`, and puts the items' bytes in a buffer.
//           If either is too small it returns SIGHTLINE_STATUS_SHORT_BUFFER, with the room that it needs in
//           `count` and in the buffer's `length`. Nothing is lost, so call again.
// Batches.  A call with `statuses` applies every item that it can. Each item's status goes to that array, or if
//           it is null, the first refusal is returned.

#ifndef SIGHTLINE_H
#define SIGHTLINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The version of this header. It grows with each addition, and nothing is ever changed or removed.
#define SIGHTLINE_ABI_VERSION 2

// How a call went. Later versions may add failures.
enum SightlineStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It succeeded.
    SIGHTLINE_STATUS_OK = 0,
    // A pointer or a handle is null.
    SIGHTLINE_STATUS_NULL_POINTER = 1,
    // A handle has been freed, was never made, or is of another kind.
    SIGHTLINE_STATUS_STALE_HANDLE = 2,
    // An array or a buffer is too small. The call has said how much room it needs, and has lost nothing.
    SIGHTLINE_STATUS_SHORT_BUFFER = 3,
    // Text is not UTF-8.
    SIGHTLINE_STATUS_INVALID_UTF8 = 4,
    // An argument is senseless.
    SIGHTLINE_STATUS_BAD_ARGUMENT = 5,
    // The settings are not TOML, or have an unknown key or a senseless value.
    SIGHTLINE_STATUS_BAD_CONFIG = 6,
    // The entity has been despawned.
    SIGHTLINE_STATUS_STALE_ENTITY = 7,
    // The viewer has been removed.
    SIGHTLINE_STATUS_STALE_VIEWER = 8,
    // There is no such class, net id, attribute, component, replica, figure or player.
    SIGHTLINE_STATUS_NOT_FOUND = 9,
    // Something is larger or more numerous than its limit.
    SIGHTLINE_STATUS_OVER_LIMIT = 10,
    // A living entity has this net id, another socket this address, or another listener this server.
    SIGHTLINE_STATUS_IN_USE = 11,
    // The viewer doesn't hold the entity.
    SIGHTLINE_STATUS_NOT_HELD = 12,
    // A rewind asked for a time that is forgotten, or yet to come.
    SIGHTLINE_STATUS_OUTSIDE_HISTORY = 13,
    // Bytes are not what the other end would send.
    SIGHTLINE_STATUS_BAD_PAYLOAD = 14,
    // The system gives no socket, or doesn't know the host.
    SIGHTLINE_STATUS_NETWORK = 15,
    // A callback asked for an object that is in use, such as the server that called it.
    SIGHTLINE_STATUS_BUSY = 16,
    // A struct sets a field that is newer than this version of the library.
    SIGHTLINE_STATUS_UNSUPPORTED = 17,
    // The call met a bug in Sightline. The objects that it used can only be freed.
    SIGHTLINE_STATUS_PANICKED = 18,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum SightlineStatus SightlineStatus;
#else
typedef uint32_t SightlineStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The two things that the engine asks of a transport.
enum SightlineChannel
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Messages that arrive whole, once and in order.
    SIGHTLINE_CHANNEL_RELIABLE = 0,
    // Datagrams, which may be lost, delayed, duplicated and reordered.
    SIGHTLINE_CHANNEL_UNRELIABLE = 1,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum SightlineChannel SightlineChannel;
#else
typedef uint32_t SightlineChannel;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Which rule an audience has.
enum SightlineAudienceKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Every viewer.
    SIGHTLINE_AUDIENCE_KIND_EVERYONE = 0,
    // Viewers whose clearance shares a bit with the mask.
    SIGHTLINE_AUDIENCE_KIND_CLEARED = 1,
    // The entity's owner, and viewers whose pawn is in its party.
    SIGHTLINE_AUDIENCE_KIND_PARTY = 2,
    // The player who owns the entity, and the viewer whose pawn it is.
    SIGHTLINE_AUDIENCE_KIND_OWNER = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum SightlineAudienceKind SightlineAudienceKind;
#else
typedef uint32_t SightlineAudienceKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What is known of the nearest player.
enum SightlineNearestPlayerKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // No tick has run since the entity was spawned.
    SIGHTLINE_NEAREST_PLAYER_KIND_UNMEASURED = 0,
    // The scope has no player.
    SIGHTLINE_NEAREST_PLAYER_KIND_NOBODY = 1,
    // There is one, at the distance.
    SIGHTLINE_NEAREST_PLAYER_KIND_AT = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum SightlineNearestPlayerKind SightlineNearestPlayerKind;
#else
typedef uint32_t SightlineNearestPlayerKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Which of the three ability events one is.
enum SightlineAbilityKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The object is gone.
    SIGHTLINE_ABILITY_KIND_DESTROYED = 0,
    // It changed course.
    SIGHTLINE_ABILITY_KIND_REDIRECT = 1,
    // It met something, and either struck or was deflected.
    SIGHTLINE_ABILITY_KIND_HIT = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum SightlineAbilityKind SightlineAbilityKind;
#else
typedef uint32_t SightlineAbilityKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a viewer has of an entity.
enum SightlineTier
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Nothing.
    SIGHTLINE_TIER_UNSEEN = 0,
    // A replica.
    SIGHTLINE_TIER_NEAR = 1,
    // A marker.
    SIGHTLINE_TIER_FAR = 2,
    // A figure, or one on its way.
    SIGHTLINE_TIER_CROWD = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum SightlineTier SightlineTier;
#else
typedef uint32_t SightlineTier;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The rule that decides whether a viewer holds an entity.
enum SightlineReason
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // A rule that has no name here. The sentence states it.
    SIGHTLINE_REASON_OTHER = 0,
    // Held: it is the viewer's pawn.
    SIGHTLINE_REASON_PAWN = 1,
    // Held: the viewer's player owns it.
    SIGHTLINE_REASON_OWNED = 2,
    // Held: the game has put it in the viewer's always set.
    SIGHTLINE_REASON_ALWAYS_SET = 3,
    // Held: it is the viewer's target.
    SIGHTLINE_REASON_PINNED_AS_TARGET = 4,
    // Held: it is a party member nearby.
    SIGHTLINE_REASON_PINNED_IN_PARTY = 5,
    // Held: it carries something that is held.
    SIGHTLINE_REASON_CARRIER = 6,
    // Held: it is in range, and has a place in its class's budget.
    SIGHTLINE_REASON_IN_RANGE = 7,
    // Held: it has been in range, and has not gone past the exit margin.
    SIGHTLINE_REASON_IN_EXIT_MARGIN = 8,
    // Held: it is past the exit margin, but not yet for the linger time.
    SIGHTLINE_REASON_LINGERING = 9,
    // No tick has run since it was spawned.
    SIGHTLINE_REASON_NOT_YET_TICKED = 10,
    // It is in another scope.
    SIGHTLINE_REASON_OTHER_SCOPE = 11,
    // Its audience doesn't admit the viewer.
    SIGHTLINE_REASON_NOT_IN_AUDIENCE = 12,
    // The authorizer denies it.
    SIGHTLINE_REASON_DENIED_BY_CALLBACK = 13,
    // It rides something that the viewer may not see.
    SIGHTLINE_REASON_CARRIER_HIDDEN = 14,
    // The viewer has neither a pawn nor a focus to look from.
    SIGHTLINE_REASON_NO_FOCUS = 15,
    // It is farther away than its range.
    SIGHTLINE_REASON_OUT_OF_RANGE = 16,
    // Its class's budget is full of more relevant entities.
    SIGHTLINE_REASON_OVER_BUDGET = 17,
    // It qualifies, but enters are paced, and its turn has not come.
    SIGHTLINE_REASON_AWAITING_ENTER = 18,
    // It qualifies, and the viewer's next pass will find it.
    SIGHTLINE_REASON_AWAITING_PASS = 19,
    // It qualifies, but the viewer holds as many entities as any viewer can.
    SIGHTLINE_REASON_VIEW_FULL = 20,
    // It is in range, and walls cover it. The sentence names the first of them.
    SIGHTLINE_REASON_COVERED = 21,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum SightlineReason SightlineReason;
#else
typedef uint32_t SightlineReason;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How an entity stands in a viewer's far tier.
enum SightlineMarkerStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It is held, hidden, a figure or a passenger, or has no far radius.
    SIGHTLINE_MARKER_STATUS_NOT_APPLICABLE = 0,
    // The viewer has its marker.
    SIGHTLINE_MARKER_STATUS_SHOWN = 1,
    // It is beyond its far radius.
    SIGHTLINE_MARKER_STATUS_TOO_FAR = 2,
    // The viewer has as many nearer markers as it may have.
    SIGHTLINE_MARKER_STATUS_CROWDED_OUT = 3,
    // The viewer's next pass will find it.
    SIGHTLINE_MARKER_STATUS_AWAITING_PASS = 4,
    // Walls cover it.
    SIGHTLINE_MARKER_STATUS_COVERED = 5,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum SightlineMarkerStatus SightlineMarkerStatus;
#else
typedef uint32_t SightlineMarkerStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How an entity stands in a viewer's crowd.
enum SightlineFigureStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It is held or hidden, or its class has no crowd radius.
    SIGHTLINE_FIGURE_STATUS_NOT_APPLICABLE = 0,
    // The viewer has its figure.
    SIGHTLINE_FIGURE_STATUS_SHOWN = 1,
    // It is new to the crowd or to its region, and the client has not acknowledged that yet.
    SIGHTLINE_FIGURE_STATUS_ON_ITS_WAY = 2,
    // It is beyond its crowd radius.
    SIGHTLINE_FIGURE_STATUS_TOO_FAR = 3,
    // Who may see it is decided for each viewer, so it can't be in what they share.
    SIGHTLINE_FIGURE_STATUS_NOT_SHARED = 4,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum SightlineFigureStatus SightlineFigureStatus;
#else
typedef uint32_t SightlineFigureStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why an entity has a cap interval.
enum SightlineOrigin
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It has none.
    SIGHTLINE_ORIGIN_NONE = 0,
    // It is not among the viewer's most relevant. Being engaged escapes this.
    SIGHTLINE_ORIGIN_RELEVANCE_CAP = 1,
    // It is engaged, but so are too many more relevant ones.
    SIGHTLINE_ORIGIN_ENGAGED_OVERFLOW = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum SightlineOrigin SightlineOrigin;
#else
typedef uint32_t SightlineOrigin;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What shape a focus has.
enum SightlineFocusKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It follows the viewer's pawn.
    SIGHTLINE_FOCUS_KIND_PAWN = 0,
    // A fixed point.
    SIGHTLINE_FOCUS_KIND_POINT = 1,
    // An axis-aligned box. Distances are to its nearest point.
    SIGHTLINE_FOCUS_KIND_CUBOID = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum SightlineFocusKind SightlineFocusKind;
#else
typedef uint32_t SightlineFocusKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a change is. Skip any kind that a later version adds.
enum SightlineChangeKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // An entity came into view, with all its attributes and components. This replaces its marker.
    SIGHTLINE_CHANGE_KIND_ENTERED = 0,
    // An entity went out of view.
    SIGHTLINE_CHANGE_KIND_LEFT = 1,
    // An entity boarded a carrier, or alighted.
    SIGHTLINE_CHANGE_KIND_BOARDED = 2,
    // An entity's attributes were replaced in bulk. A change for each of them follows.
    SIGHTLINE_CHANGE_KIND_FULL_SET = 3,
    // An attribute changed, or was revealed or withdrawn.
    SIGHTLINE_CHANGE_KIND_ATTRIBUTE = 4,
    // A component was added, changed or removed, or a reference in it has become known or unknown. Read it from
    // the replica.
    SIGHTLINE_CHANGE_KIND_COMPONENT = 5,
    // One of the game's own events.
    SIGHTLINE_CHANGE_KIND_EVENT = 6,
    // An ability event.
    SIGHTLINE_CHANGE_KIND_ABILITY = 7,
    // An entity now shows as a marker.
    SIGHTLINE_CHANGE_KIND_MARKER_ADDED = 8,
    // A marker is gone. When the entity has come into view, its enter follows directly.
    SIGHTLINE_CHANGE_KIND_MARKER_REMOVED = 9,
    // The server has spawned what the client predicted. Its enter follows directly.
    SIGHTLINE_CHANGE_KIND_SPAWN_CONFIRMED = 10,
    // A predicted spawn is gone, because the server has made nothing of it.
    SIGHTLINE_CHANGE_KIND_SPAWN_WITHDRAWN = 11,
    // Walls cover an entity. Hide it: its replica stays as it was last seen, until it is uncovered or leaves.
    SIGHTLINE_CHANGE_KIND_COVERED = 12,
    // A covered entity is back in sight, perhaps far from where it was or aboard something. A change follows for each
    // of its values that differs.
    SIGHTLINE_CHANGE_KIND_UNCOVERED = 13,
    // A clip has arrived whole. `sightline_client_playing` plays its body.
    SIGHTLINE_CHANGE_KIND_CLIP = 16,
    // A value of the world's or the scope's state was added, changed or removed. Read it from the client.
    SIGHTLINE_CHANGE_KIND_STATE = 15,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum SightlineChangeKind SightlineChangeKind;
#else
typedef uint32_t SightlineChangeKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Which entity of a prediction.
enum SightlineBodyKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The entity that the player plays.
    SIGHTLINE_BODY_KIND_PAWN = 0,
    // The pawn's carrier, if the player owns it and it has a predicted component. Otherwise it is not found.
    SIGHTLINE_BODY_KIND_VEHICLE = 1,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum SightlineBodyKind SightlineBodyKind;
#else
typedef uint32_t SightlineBodyKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What carries a connection.
enum SightlineTransport
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // QUIC, or a WebSocket if that has no answer within 1.5 s.
    SIGHTLINE_TRANSPORT_ANY = 0,
    // QUIC, over UDP.
    SIGHTLINE_TRANSPORT_QUIC = 1,
    // A WebSocket, over TCP.
    SIGHTLINE_TRANSPORT_WEB_SOCKET = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum SightlineTransport SightlineTransport;
#else
typedef uint32_t SightlineTransport;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How far a connection has come.
enum SightlineConnectionState
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It is waiting for the server, or for the game's answer.
    SIGHTLINE_CONNECTION_STATE_CONNECTING = 0,
    // The game has accepted it.
    SIGHTLINE_CONNECTION_STATE_JOINED = 1,
    // It is over.
    SIGHTLINE_CONNECTION_STATE_CLOSED = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum SightlineConnectionState SightlineConnectionState;
#else
typedef uint32_t SightlineConnectionState;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why a connection ended. The numbers are those on the wire.
enum SightlineCloseReason
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The link fell silent or broke.
    SIGHTLINE_CLOSE_REASON_LOST = 0,
    // The client left on purpose.
    SIGHTLINE_CLOSE_REASON_GOODBYE = 1,
    // The server is stopping.
    SIGHTLINE_CLOSE_REASON_SHUTDOWN = 2,
    // The game put the player out.
    SIGHTLINE_CLOSE_REASON_KICKED = 3,
    // The game didn't let the player in.
    SIGHTLINE_CLOSE_REASON_REFUSED = 4,
    // The same player connected again.
    SIGHTLINE_CLOSE_REASON_REPLACED = 5,
    // The server has no room.
    SIGHTLINE_CLOSE_REASON_FULL = 6,
    // The two ends speak different versions of the protocol.
    SIGHTLINE_CLOSE_REASON_WRONG_VERSION = 7,
    // The token is missing, malformed, forged or meant for another server.
    SIGHTLINE_CLOSE_REASON_BAD_TOKEN = 8,
    // The token's time has passed.
    SIGHTLINE_CLOSE_REASON_EXPIRED_TOKEN = 9,
    // The token has been used before.
    SIGHTLINE_CLOSE_REASON_REUSED_TOKEN = 10,
    // The client tried to resume, but the server no longer keeps its place.
    SIGHTLINE_CLOSE_REASON_EXPIRED_TICKET = 11,
    // Joining took too long.
    SIGHTLINE_CLOSE_REASON_HANDSHAKE_TIMEOUT = 12,
    // The other end sent something senseless.
    SIGHTLINE_CLOSE_REASON_MALFORMED = 13,
    // A message was over the size limit.
    SIGHTLINE_CLOSE_REASON_OVERSIZED = 14,
    // The client sent more than the rate limit.
    SIGHTLINE_CLOSE_REASON_FLOOD = 15,
    // The client didn't read what it was sent.
    SIGHTLINE_CLOSE_REASON_TOO_SLOW = 16,
    // TLS failed, usually because the client doesn't trust the certificate.
    SIGHTLINE_CLOSE_REASON_TLS = 17,
    // The server asks the client to connect again, to it or to another gateway.
    SIGHTLINE_CLOSE_REASON_RECONNECT = 18,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum SightlineCloseReason SightlineCloseReason;
#else
typedef uint32_t SightlineCloseReason;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How a listener takes WebSockets.
enum SightlineWebSocketMode
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Over TLS, on its own port number.
    SIGHTLINE_WEB_SOCKET_MODE_TLS = 0,
    // Likewise, and from pages on loopback without TLS. The listener must be on loopback.
    SIGHTLINE_WEB_SOCKET_MODE_DEVELOPMENT = 1,
    // Not at all, so it opens no TCP port.
    SIGHTLINE_WEB_SOCKET_MODE_OFF = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum SightlineWebSocketMode SightlineWebSocketMode;
#else
typedef uint32_t SightlineWebSocketMode;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What has happened to a player. Skip any kind that a later version adds.
enum SightlinePlayerEventKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It asks to join. Accept or refuse it, now or within the handshake time.
    SIGHTLINE_PLAYER_EVENT_KIND_JOINING = 0,
    // Its connection has ended, and its viewer has been removed. It will resume or leave.
    SIGHTLINE_PLAYER_EVENT_KIND_DISCONNECTED = 1,
    // It is back, with its old pawn and a new viewer, which has all of the old one's settings.
    SIGHTLINE_PLAYER_EVENT_KIND_RESUMED = 2,
    // It is gone for good. Its pawn is still in the world, for the game to save and despawn.
    SIGHTLINE_PLAYER_EVENT_KIND_LEFT = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum SightlinePlayerEventKind SightlinePlayerEventKind;
#else
typedef uint32_t SightlinePlayerEventKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// One player's view of the world.
typedef struct SightlineClient SightlineClient;

// Connects one client to a server, over QUIC or WebSocket. Freeing it says goodbye, after every message that
// the client has been given, and waits for that to arrive: for a round trip, and at most 2 s.
//
// It serves the first client that it is used with, and refuses any other. If that client has known another
// connection's server, it is reset.
typedef struct SightlineConnection SightlineConnection;

// Connects one server to its clients, over QUIC, WebTransport and WebSocket, through threads of its own. Freeing
// it delivers what the last tick has sent, tells every client, and waits up to 3 s for that to arrive.
//
// It serves the first server that it is used with, and refuses any other. A server has one listener at a
// time.
typedef struct SightlineListener SightlineListener;

// What a player's inputs act on: the poses and the predicted components of its pawn and vehicle.
typedef struct SightlinePrediction SightlinePrediction;

// A world and its viewers.
typedef struct SightlineServer SightlineServer;

// A level's triangles, made ready to block sight.
typedef struct SightlineWalls SightlineWalls;

// The caller's room for bytes or text.
typedef struct SightlineBuffer {
    // The room. It may be null if the capacity is 0.
    void *data;
    // How many bytes it has.
    size_t capacity;
    // Set by the call to how many bytes it wrote or needs, counting the NUL that ends text.
    size_t length;
} SightlineBuffer;

// What the last tick did, summed over all viewers.
typedef struct SightlineTickStats {
    // Set it to the struct's size.
    uint32_t size;
    // Ticks per second, from the settings.
    uint32_t tick_rate;
    // The tick's number. The first is taken from its time, and each later one adds 1.
    uint64_t tick;
    // Entities in the world now.
    uint64_t entities;
    // Viewers served.
    uint64_t viewers;
    // Those of them that had a pass.
    uint64_t passes;
    // Entities held when the tick ended.
    uint64_t held;
    // Those of them that are not sent on every tick.
    uint64_t limited_pairs;
    // Entities that entered a view.
    uint64_t enters;
    // Entities that left a view.
    uint64_t leaves;
    // Poses sent, those in enters included.
    uint64_t updates;
    // Payload bytes on the reliable channel.
    uint64_t reliable_bytes;
    // Payload bytes in datagrams.
    uint64_t unreliable_bytes;
    // The part of those two that went to the crowd. Figures don't count as `updates`.
    uint64_t crowd_bytes;
} SightlineTickStats;

// The server's handle to a viewer. It goes stale on removal, and never reaches another. Zero is none.
typedef struct SightlineViewer {
    // The handle as a number.
    uint64_t bits;
} SightlineViewer;

// Where an item's bytes are, among those of its batch.
typedef struct SightlineExtent {
    // How many come before them.
    size_t offset;
    // How many there are. Text is followed by a NUL, which is not counted.
    size_t length;
} SightlineExtent;

// One whole message or datagram.
typedef struct SightlinePayload {
    // Whose client it is for, or from. In a client's own payloads it is zero.
    struct SightlineViewer viewer;
    // Its bytes.
    struct SightlineExtent body;
    // How it must travel.
    SightlineChannel channel;
} SightlinePayload;

// One of a client's inputs.
typedef struct SightlineClientInput {
    // Whose it is.
    struct SightlineViewer viewer;
    // Inputs count from 1. A gap means that all copies of those between were lost.
    uint64_t number;
    // The moment that the client says it was showing, in ticks, for a rewind.
    double render_time;
    // Its bytes.
    struct SightlineExtent body;
} SightlineClientInput;

// A client's reliable message.
typedef struct SightlineClientMessage {
    // Whose it is.
    struct SightlineViewer viewer;
    // Its bytes.
    struct SightlineExtent body;
} SightlineClientMessage;

// A point, in metres, with y up.
typedef struct SightlinePosition {
    // To the right of an unrotated entity, in a left-handed engine.
    double x;
    // Upwards.
    double y;
    // Ahead of an unrotated entity.
    double z;
} SightlinePosition;

// A quaternion of any length. All zero is taken as no rotation.
typedef struct SightlineRotation {
    // The vector part's x.
    float x;
    // The vector part's y.
    float y;
    // The vector part's z.
    float z;
    // The scalar part.
    float w;
} SightlineRotation;

// A position and a rotation.
typedef struct SightlinePose {
    // Where it is.
    struct SightlinePosition position;
    // Which way it faces.
    struct SightlineRotation rotation;
} SightlinePose;

// Who may see something. All zero is everyone.
typedef struct SightlineAudience {
    // The rule.
    SightlineAudienceKind kind;
    // What a clearance is tested against. It is zero for the other kinds.
    uint64_t mask;
} SightlineAudience;

// The server's handle to an entity. It goes stale on despawn, and never reaches another. Zero is none.
typedef struct SightlineEntity {
    // The handle as a number.
    uint64_t bits;
} SightlineEntity;

// A new entity. All zero is one at the origin of the public scope, that everyone may see.
typedef struct SightlineSpawn {
    // Set it to the struct's size.
    uint32_t size;
    // Its class, for life, or 0 for none.
    uint8_t class_id;
    // Its pose, which is local to its carrier if it has one.
    struct SightlinePose pose;
    // The game's own net id for it, or 0 for the next free one.
    uint64_t net_id;
    // Its scope, where 0 is the public world. A passenger is in its carrier's.
    uint64_t scope;
    // Its range in metres, or 0 for its class's.
    double range;
    // Who may see it.
    struct SightlineAudience audience;
    // The player who owns it, or 0 for nobody. To give it to player 0, set the owner afterwards.
    uint64_t owner;
    // Its party, or 0.
    uint64_t party;
    // Its guild, or 0.
    uint64_t guild;
    // What it rides, or zero.
    struct SightlineEntity carrier;
    // What its figure looks like, from 0 to 65,535.
    uint64_t look;
    // If a client has predicted it: that client's viewer.
    struct SightlineViewer input_viewer;
    // The number of the input with which it did, or 0.
    uint64_t input_number;
    // Its team, from 1 to 65,535, or 0.
    uint64_t team;
} SightlineSpawn;

// One entry of an attribute sheet.
typedef struct SightlineAttributeEntry {
    // Its template id, such as that of health.
    uint32_t id;
    // The entity's own value.
    int32_t value;
    // What gear, buffs and the like add to it.
    int32_t modifier;
    // Which of the entity's observers get it. A client is not told, and reads zero.
    struct SightlineAudience audience;
} SightlineAttributeEntry;

// An entity's properties, as they were last written.
typedef struct SightlineEntityInfo {
    // Set it to the struct's size.
    uint32_t size;
    // Its class, which is also the bucket whose budget it counts against.
    uint8_t class_id;
    // Whether a player owns it.
    bool has_owner;
    // Its pose, local to its carrier.
    struct SightlinePose pose;
    // Its pose in its scope, whatever it rides.
    struct SightlinePose world_pose;
    // The number by which clients know it.
    uint64_t net_id;
    // Its scope.
    uint64_t scope;
    // Its range before density scaling.
    double base_range;
    // Its range after density scaling.
    double applied_range;
    // Within what distance it shows as a marker, where 0 is nowhere.
    double far_radius;
    // How many times a second its markers are refreshed.
    double far_rate;
    // How many of its class one viewer holds, where 0 is any number.
    uint64_t budget;
    // Who may see it.
    struct SightlineAudience audience;
    // The player who owns it.
    uint64_t owner;
    // Its party, or 0.
    uint64_t party;
    // Its guild, or 0.
    uint64_t guild;
    // What it rides, or zero.
    struct SightlineEntity carrier;
    // Within what distance it shows as a figure, where 0 is nowhere.
    double crowd_radius;
    // What its figure looks like, from 0 to 65,535.
    uint64_t look;
    // Its team, or 0.
    uint64_t team;
} SightlineEntityInfo;

// The pose of something that only turns about the y axis. It is cheaper to write than a quaternion.
typedef struct SightlineUprightPose {
    // Where it is.
    struct SightlinePosition position;
    // In radians, from +z towards +x.
    float yaw;
} SightlineUprightPose;

// The distance from an entity to the nearest player in its scope.
typedef struct SightlineNearestPlayer {
    // What is known.
    SightlineNearestPlayerKind kind;
    // In metres. It is 0 while unmeasured and infinite for nobody, so sleeping beyond a distance needs no
    // look at the kind.
    double distance;
} SightlineNearestPlayer;

// How a client expects an entity to move from its spawn on. It is in the world, and in metres and seconds.
typedef struct SightlineFlight {
    // Set it to the struct's size.
    uint32_t size;
    // The class that the server will give it.
    uint8_t class_id;
    // Where it starts.
    struct SightlinePose pose;
    // How fast it sets off.
    struct SightlinePosition velocity;
    // What bends its path, such as gravity.
    struct SightlinePosition acceleration;
    // After how long it stops, at what the client expects it to hit, or 0 to fly on.
    double seconds;
} SightlineFlight;

// An entity that the client has predicted, and that the server has yet to confirm.
typedef struct SightlinePredictedSpawn {
    // Which. It is never 0.
    uint64_t id;
    // Where to draw it.
    struct SightlinePose pose;
    // Its flight's class.
    uint8_t class_id;
} SightlinePredictedSpawn;

// A new value for an attribute, or for its modifier.
typedef struct SightlineAttributeWrite {
    // Whose.
    struct SightlineEntity entity;
    // Which.
    uint32_t id;
    // The value.
    int32_t value;
} SightlineAttributeWrite;

// How a component is replicated.
typedef struct SightlineComponentSpec {
    // Set it to the struct's size.
    uint32_t size;
    // What it is stored under.
    uint8_t key;
    // For one that changes on every tick. A client may then skip values, but always gets the last.
    bool latest_only;
    // Which of the entity's observers get it.
    struct SightlineAudience audience;
    // For one that its player's inputs act on. It is then part of that player's prediction, and latest-only.
    bool predicted;
    // Zero.
    uint8_t reserved[7];
} SightlineComponentSpec;

// A point or a direction, in single precision.
typedef struct SightlineVector {
    // Along x.
    float x;
    // Along y, which is up.
    float y;
    // Along z.
    float z;
} SightlineVector;

// Something that happened to an ability object, such as a projectile, that clients simulate themselves. What
// its kind and shape lack reads as zero or false, and is ignored when it is written.
typedef struct SightlineAbilityEvent {
    // The net id of who cast it. It and the three other ids are 0 for a viewer that doesn't hold the caster.
    uint64_t caster;
    // Which ability it is.
    uint64_t ability_id;
    // Which cast of that ability.
    uint32_t container_id;
    // Which of that cast's objects, such as one bolt of a volley.
    uint32_t object_id;
    // For a redirect, since which tick.
    uint64_t tick;
    // For an impact, the net id of whom it struck. It is 0 for scenery, and for one that the viewer doesn't
    // hold.
    uint64_t victim;
    // Which event it is.
    SightlineAbilityKind kind;
    // For a redirect or a deflection, where it goes now.
    struct SightlineVector heading;
    // For an impact, where.
    struct SightlineVector point;
    // For an impact, the surface's normal.
    struct SightlineVector normal;
    // For a hit, whether it is a deflection and not an impact.
    bool deflected;
    // For an impact, whether the object itself struck, and not its blast.
    bool direct;
    // For an impact, whether it struck somebody, known or not. Naming a victim implies it.
    bool has_victim;
    // For a hit, whether its effect was blocked.
    bool blocked;
    // For a hit, whether this was the end of the object.
    bool ended;
} SightlineAbilityEvent;

// The question that an authorizer is asked: may this viewer see this entity?
typedef struct SightlineSight {
    // The struct's size in the library's version.
    uint32_t size;
    // Whether the viewer has a player.
    bool has_player;
    // Who is looking.
    struct SightlineViewer viewer;
    // The viewer's player.
    uint64_t player;
    // The viewer's pawn, or zero.
    struct SightlineEntity pawn;
    // What it is looking at. Its audience has admitted the viewer already.
    struct SightlineEntity entity;
    // The entity's net id.
    uint64_t net_id;
} SightlineSight;

// Returns whether the viewer may see the entity.
typedef bool (*SightlineAllows)(void *context, const struct SightlineSight *sight);

// Returns whether the entity is one that the authorizer hides from nobody.
typedef bool (*SightlineIsPublic)(void *context, uint64_t net_id);

// Why a viewer sees an entity, or doesn't. Distances are in metres. What the reason lacks is zero.
typedef struct SightlineExplanation {
    // Set it to the struct's size.
    uint32_t size;
    // What the viewer has of it.
    SightlineTier tier;
    // The deciding rule.
    SightlineReason reason;
    // How it stands in the far tier.
    SightlineMarkerStatus marker;
    // From the focus that it is best seen from. It is infinite if there is none in its scope.
    double distance;
    // Its applied range, times that focus's range scale.
    double range;
    // The same, before density scaling.
    double base_range;
    // What it ranks by.
    double relevance;
    // If it is over budget, the relevance of the weakest that has a place. It is infinite if all are pinned.
    double relevance_to_beat;
    // If it is in range, its place among the held entities of its class, from 1.
    uint64_t rank;
    // If it is in range or over budget, how many places there are, where 0 is any number.
    uint64_t budget;
    // The net id of the passenger that it is held for, or of the carrier that hides it.
    uint64_t related;
    // If it is lingering, the seconds until it may leave.
    double seconds_left;
    // If it is held, it is sent once in this many ticks.
    uint8_t interval;
    // If it is a figure, on its way or too far, the radius of its class's crowd.
    double crowd_radius;
    // If it is a figure, how many times a second it is refreshed while it moves.
    float crowd_rate;
    // How it stands in the crowd.
    SightlineFigureStatus figure;
} SightlineExplanation;

// An entity that entered or left a view in the last tick.
typedef struct SightlineViewChange {
    // Whose view.
    struct SightlineViewer viewer;
    // The entity, which is stale if it has been despawned.
    struct SightlineEntity entity;
    // Its net id. For an enter, it is 0 if the game has despawned the entity since the tick.
    uint64_t net_id;
    // Whether it entered. Otherwise it left.
    bool entered;
    // Whether it left because it no longer exists.
    bool despawned;
} SightlineViewChange;

// How often one viewer is sent one entity's pose, and why. Intervals are in ticks.
typedef struct SightlinePace {
    // Set it to the struct's size.
    uint32_t size;
    // Why it has a cap interval.
    SightlineOrigin origin;
    // Whether the entity is inside the viewer's engagement radius.
    bool engaged;
    // The interval that its rank, or the game, gives it.
    uint8_t cap_interval;
    // The interval of its distance band.
    uint8_t distance_interval;
    // What those come to.
    uint8_t effective_interval;
} SightlinePace;

// A viewer, as of the last tick.
typedef struct SightlineViewerInfo {
    // Set it to the struct's size.
    uint32_t size;
    // Its byte budget per second, where 0 is unlimited.
    uint32_t byte_budget;
    // The entity that it plays, or zero.
    struct SightlineEntity pawn;
    // Its player.
    uint64_t player;
    // The scope that it looks into.
    uint64_t scope;
    // Its clearance mask.
    uint64_t clearance;
    // How many entities it holds.
    uint64_t held;
    // The radius within which entities are engaged for it.
    double engagement_radius;
    // For how many seconds its client has left a reliable message unacknowledged. After 5 it is sent no more
    // enters, and a transport should drop it before long.
    double stalled_for;
    // The size of its largest datagram.
    uint32_t max_datagram_size;
    // Whether it has a player.
    bool has_player;
    // How many seconds its last round of refreshing the crowd took, or 0 if there has been none.
    double crowd_period;
} SightlineViewerInfo;

// A place that a viewer looks from. All zero is the one that a new viewer has.
typedef struct SightlineFocus {
    // Its shape.
    SightlineFocusKind kind;
    // The point, or a corner of the box.
    struct SightlinePosition position;
    // The box's opposite corner.
    struct SightlinePosition opposite;
    // What every range seen from here is multiplied by. 0 is taken as 1.
    double scale;
} SightlineFocus;

// A run of a level's triangles that has a name.
typedef struct SightlineWallPart {
    // What an explanation calls it.
    const char *name;
    // How many triangles it has.
    size_t triangles;
} SightlineWallPart;

// A box around an entity that blocks sight. It moves and turns with the entity.
typedef struct SightlineBarrier {
    // Set it to the struct's size.
    uint32_t size;
    // Whether anybody can walk through it, as through smoke and not a door.
    bool is_smoke;
    // One corner, relative to the entity.
    struct SightlinePosition corner;
    // The opposite one.
    struct SightlinePosition opposite;
} SightlineBarrier;

// A client's state. Before the server's first message it is all zero.
typedef struct SightlineClientInfo {
    // Set it to the struct's size.
    uint32_t size;
    // The server's ticks per second.
    uint32_t tick_rate;
    // The net id of the replica that it plays, or 0.
    uint64_t pawn;
    // How many replicas it has.
    uint64_t replicas;
    // The moment of the server's past that is on show, in ticks.
    double render_time;
    // The number of the newest input that the pawn's latest pose includes.
    uint64_t applied_input;
    // How many poses have arrived, those in enters and markers included.
    uint64_t poses_received;
    // While it follows another viewer or plays a clip of one, the net id of that one's pawn. Otherwise 0.
    uint64_t followed;
    // How many seconds of its clip are yet to be played, if it plays one.
    double clip_time_left;
} SightlineClientInfo;

// Something that happened to a client's view. What its kind lacks is zero. Moves are not listed.
typedef struct SightlineChange {
    // What it is.
    SightlineChangeKind kind;
    // For an attribute, its id.
    uint32_t attribute_id;
    // The entity. For an event it is the subject, if it was sent to an entity's observers.
    uint64_t net_id;
    // For a boarding, the net id of what it rides now, or 0.
    uint64_t carrier;
    // For an event, the tick with which it was sent.
    uint64_t tick;
    // For an event or a clip, its bytes.
    struct SightlineExtent body;
    // For an attribute, its value.
    int32_t value;
    // For an attribute, its modifier.
    int32_t modifier;
    // For an event, which of the game's it is.
    uint16_t event_kind;
    // For a component or state, its key.
    uint8_t key;
    // For an enter or a new marker, the entity's class.
    uint8_t class_id;
    // For an attribute, a component or state, whether this client no longer has it.
    bool removed;
    // For a leave or a removed marker, whether the entity no longer exists. Otherwise it is out of view.
    bool despawned;
    // For an ability event, the event.
    struct SightlineAbilityEvent ability;
    // For a predicted spawn, its id.
    uint64_t spawn;
} SightlineChange;

// An entity in the crowd. It has the same net id as its replica would.
typedef struct SightlineFigureInfo {
    // Set it to the struct's size.
    uint32_t size;
    // What the server says that it looks like.
    uint16_t look;
    // Its class.
    uint8_t class_id;
    // Its smooth pose in the world.
    struct SightlinePose pose;
    // The newest pose that has arrived.
    struct SightlinePose latest_pose;
    // The tick of the newest pose.
    uint64_t latest_tick;
    // The moment at which it is drawn, in ticks. That is about now, while replicas are drawn in the past.
    double render_time;
} SightlineFigureInfo;

// Does to `state` what one input does, or returns false to have the call fail and change nothing. The handle is valid
// until it returns, which it must: no exception or `longjmp` may leave it. Any call on the client or the server that
// it runs for is refused as busy.
typedef bool (*SightlineStep)(void *context,
                              struct SightlinePrediction *state,
                              const uint8_t *input,
                              size_t length);

// What it takes to draw a client's copy of an entity.
typedef struct SightlineReplica {
    // Its net id.
    uint64_t net_id;
    // Its smooth pose in the world.
    struct SightlinePose pose;
    // Its class.
    uint8_t class_id;
} SightlineReplica;

// An entity that is too far away to hold. It has the same net id as its replica would.
typedef struct SightlineMarker {
    // Its net id.
    uint64_t net_id;
    // Where to draw it. To be smooth, this trails by about one of its periods.
    struct SightlinePose pose;
    // The newest pose that has arrived.
    struct SightlinePose latest_pose;
    // Its class.
    uint8_t class_id;
} SightlineMarker;

// All of a replica but its attributes and components.
typedef struct SightlineReplicaInfo {
    // Set it to the struct's size.
    uint32_t size;
    // Its class.
    uint8_t class_id;
    // While it moves, it is sent once in this many ticks.
    uint8_t interval;
    // The net id of what it rides, or 0.
    uint64_t carrier;
    // Its smooth pose in the world.
    struct SightlinePose pose;
    // Its smooth pose relative to its carrier, for a scene graph.
    struct SightlinePose local_pose;
    // The newest pose that has arrived, in the world.
    struct SightlinePose latest_pose;
    // The newest pose that has arrived, relative to its carrier.
    struct SightlinePose latest_local_pose;
    // The tick of the newest pose.
    uint64_t latest_tick;
    // The moment at which it is drawn, in ticks.
    double render_time;
    // Whether walls cover it. Then it is not to be drawn, and all of this is as it was last seen.
    bool is_covered;
} SightlineReplicaInfo;

// Where to connect, whom to trust, and as whom. Without a pin or an authority, the system's authorities are
// trusted.
typedef struct SightlineConnectionOptions {
    // Set it to the struct's size.
    uint32_t size;
    // The server, as HOST:PORT.
    const char *address;
    // The hash of the one certificate to trust, as 64 hexadecimal digits, or null.
    const char *pinned_hash;
    // The authorities to trust, as PEM, or null.
    const char *authority_pem;
    // A join token from the game's login service, or null.
    const char *token;
    // In place of a token, a name for a server that admits anyone.
    const char *name;
    // Seconds for which it tries again when it is unanswered or the server is full. 0 is 30, and a negative time is
    // not at all.
    double retry_time;
    // The only transport to use.
    SightlineTransport transport;
    // The TCP port of a proxy for WebSockets, or 0 for the server's own.
    uint16_t websocket_port;
    // Whether it stays closed when it is lost, and doesn't resume by itself.
    bool manual_reconnect;
} SightlineConnectionOptions;

// How far a connection had come when it last received. What its state lacks is zero.
typedef struct SightlineConnectionInfo {
    // Set it to the struct's size.
    uint32_t size;
    // Its state.
    SightlineConnectionState state;
    // While it is joined, as which player.
    uint64_t player;
    // While it is joined, the smoothed round-trip time in seconds.
    double round_trip;
    // Once it is closed, why.
    SightlineCloseReason reason;
    // Once it is closed, whether the server keeps the player's place, so that reconnecting makes sense.
    bool is_resumable;
    // While it is joined, what carries it.
    SightlineTransport transport;
    // While it is connecting, whether a try has failed or the link was lost.
    bool is_retrying;
    // While it is retrying, why.
    SightlineCloseReason last_failure;
} SightlineConnectionInfo;

// What a listener is made from. It needs exactly one of a token key, `openid_issuer`, `verifies_tokens` and
// `admit_anyone`.
typedef struct SightlineListenerOptions {
    // Set it to the struct's size.
    uint32_t size;
    // For development: admits anyone as whoever they say they are.
    bool admit_anyone;
    // The address for UDP and TCP as IP:PORT, or null for a free port on loopback.
    const char *address;
    // The certificate chain as PEM, or null to generate a certificate that clients pin by its hash.
    const char *chain_pem;
    // The certificate's private key as PEM.
    const char *private_key_pem;
    // The public key that join tokens are checked with, as PEM.
    const char *token_key_pem;
    // A second such key while rotating, or null.
    const char *old_token_key_pem;
    // What a token's `aud` claim must name, or null if it must have none.
    const char *token_audience;
    // The OpenID Connect issuer whose tokens it takes, or null. It needs `token_audience` and `player_secret`.
    const char *openid_issuer;
    // Where that issuer's keys are, or null to discover that.
    const char *openid_jwks_url;
    // At least 16 random characters, which turn subjects into players' ids. Every server needs the same, for good.
    const char *player_secret;
    // The TCP address as IP:PORT at which to take WebSockets from a proxy that ends TLS, or null.
    const char *proxy_address;
    // The header in which that proxy gives a client's address, or null.
    const char *forwarded_header;
    // How many threads share the connections, or 0 for half the cores and at most 16.
    uint32_t net_threads;
    // How it takes WebSockets without a proxy.
    SightlineWebSocketMode websocket;
    // Whether the game checks tokens itself, with `sightline_listener_take_verifications`.
    bool verifies_tokens;
} SightlineListenerOptions;

// What a listener allows its clients. Times are in seconds, and 0 is the default of docs/limits.md.
typedef struct SightlineListenerLimits {
    // Set it to the struct's size.
    uint32_t size;
    // Players, counting those within their grace time.
    uint32_t max_players;
    // Connections that have not joined yet.
    uint32_t max_handshakes;
    // Those of them from one IPv4 address or IPv6 /64.
    uint32_t max_handshakes_per_address;
    // The size of a client's reliable message.
    uint32_t max_message_size;
    // A client's messages and datagrams per second.
    uint32_t messages_per_second;
    // A client's bytes per second.
    uint32_t bytes_per_second;
    // Bytes of reliable messages that may wait for one client.
    uint32_t max_backlog;
    // From a connection's first packet until the game accepts it.
    double handshake_time;
    // How long a link may be silent before it counts as lost.
    double idle_time;
    // How long a disconnected player's place is kept. A negative time is not at all.
    double grace_time;
    // How long a client may leave what it is sent unacknowledged.
    double max_stall;
} SightlineListenerLimits;

// Something that happened to a player. What its kind lacks is zero.
typedef struct SightlinePlayerEvent {
    // What happened.
    SightlinePlayerEventKind kind;
    // For a disconnection, why.
    SightlineCloseReason reason;
    // To whom.
    uint64_t player;
    // For a disconnection its old viewer, and for a resumption its new one.
    struct SightlineViewer viewer;
    // For a resumption or a leave, its pawn, unless that has been despawned.
    struct SightlineEntity pawn;
    // For a join, the player's name.
    struct SightlineExtent name;
    // For a join, where it connects from, as IP:PORT.
    struct SightlineExtent address;
    // For a disconnection, why, for a person to read.
    struct SightlineExtent message;
    // For a join, the subject that an identity service or the game's verifier gave, or else no text.
    struct SightlineExtent subject;
    // With a subject, its claims as a JSON object.
    struct SightlineExtent claims;
} SightlinePlayerEvent;

// A connected player.
typedef struct SightlineSession {
    // The player.
    uint64_t player;
    // Its viewer.
    struct SightlineViewer viewer;
    // The smoothed round-trip time in seconds, which is zero for the first quarter of a second.
    double round_trip;
    // The share of the packets sent to it that were lost, from 0 to 1.
    double loss;
    // Its name.
    struct SightlineExtent name;
    // Where it connected from, as IP:PORT.
    struct SightlineExtent address;
    // The subject that an identity service or the game's verifier gave, or else no text.
    struct SightlineExtent subject;
    // With a subject, its claims as a JSON object.
    struct SightlineExtent claims;
} SightlineSession;

// What a join token says.
typedef struct SightlineClaims {
    // Set it to the struct's size.
    uint32_t size;
    // Whom it admits.
    uint64_t player;
    // For how many seconds it works, up to a day, or 0 for a minute.
    double lifetime;
    // What the player is called, or null.
    const char *name;
    // The server that it is for, if that server has a token audience, or else null.
    const char *audience;
} SightlineClaims;

// A token for the game to check.
typedef struct SightlineVerification {
    // What to answer it by.
    uint64_t id;
    // What the client sent.
    struct SightlineExtent token;
    // Where the client connects from, as IP:PORT.
    struct SightlineExtent address;
} SightlineVerification;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's `SIGHTLINE_ABI_VERSION`. It has all that a header of this version or lower declares.
uint32_t sightline_abi_version(void);

// Why this thread's last failed call failed. The text is never null, and lasts until its next one fails.
const char *sightline_last_error(void);

// Takes the oldest warning of any listener, for a person to read, or else gives no text. The latest 64 are
// kept, and each fits in 1,024 bytes.
SightlineStatus sightline_take_warning(struct SightlineBuffer *text);

// On Android, lets the library use the system's authorities. Call it once, with the `JavaVM *` and a `jobject`
// for the application's `Context`, of which it keeps a reference of its own. Elsewhere it does nothing.
SightlineStatus sightline_android_init(void *java_vm,
                                       void *context);

// Frees a server, client, level, listener or connection, from any thread. It waits for a call that is using the
// handle, so no callback runs after it returns. Freeing null does nothing.
SightlineStatus sightline_free(void *handle);

// Makes a server with an empty world. `settings` is TOML with the keys of docs/settings.md, or null for the
// defaults.
SightlineStatus sightline_server_new(const char *settings, struct SightlineServer **server);

// Like `sightline_server_new`, with `parallel = false` whatever the settings say. So only the threads that call the
// server ever run its callbacks, as a host needs that unloads their code.
SightlineStatus sightline_server_new_serial(const char *settings,
                                            struct SightlineServer **server);

// Commits the game's writes, decides what each viewer holds, and replaces the payloads. Call it `tick_rate`
// times a second, with the seconds since any fixed start.
SightlineStatus sightline_server_tick(struct SightlineServer *server, double now);

// Reads what the last tick did.
SightlineStatus sightline_server_stats(struct SightlineServer *server, struct SightlineTickStats *stats);

// Copies out all of the last tick's payloads, for the transport to send in this order.
SightlineStatus sightline_server_payloads(struct SightlineServer *server,
                                          struct SightlinePayload *payloads,
                                          size_t stride,
                                          size_t capacity,
                                          size_t *count,
                                          struct SightlineBuffer *bodies);

// Takes in a batch of payloads from clients. Their bytes are among the `length` at `bodies`.
SightlineStatus sightline_server_receive(struct SightlineServer *server,
                                         const struct SightlinePayload *payloads,
                                         size_t stride,
                                         size_t count,
                                         const uint8_t *bodies,
                                         size_t length,
                                         SightlineStatus *statuses);

// Takes every viewer's new inputs. Each comes at most once, in order. Clients are told on the next tick that
// their pawns' poses include these, so apply them before it. With `pace_inputs`, a viewer has one a tick.
SightlineStatus sightline_server_take_inputs(struct SightlineServer *server,
                                             struct SightlineClientInput *inputs,
                                             size_t stride,
                                             size_t capacity,
                                             size_t *count,
                                             struct SightlineBuffer *bodies);

// Takes every viewer's new messages. Call it on every tick: once 4 MiB of a client's are unread, more are
// refused.
SightlineStatus sightline_server_take_messages(struct SightlineServer *server,
                                               struct SightlineClientMessage *messages,
                                               size_t stride,
                                               size_t capacity,
                                               size_t *count,
                                               struct SightlineBuffer *bodies);

// Adds an entity, with its whole attribute sheet. Viewers in range get it on the next tick.
SightlineStatus sightline_world_spawn(struct SightlineServer *server,
                                      const struct SightlineSpawn *spawn,
                                      const struct SightlineAttributeEntry *attributes,
                                      size_t count,
                                      struct SightlineEntity *entity);

// Removes an entity. Every viewer loses it on the next tick, and its passengers are set down where they are.
SightlineStatus sightline_world_despawn(struct SightlineServer *server, struct SightlineEntity entity);

// Reads an entity's properties.
SightlineStatus sightline_world_entity(struct SightlineServer *server,
                                       struct SightlineEntity entity,
                                       struct SightlineEntityInfo *info);

// Lists every entity.
SightlineStatus sightline_world_entities(struct SightlineServer *server,
                                         struct SightlineEntity *entities,
                                         size_t capacity,
                                         size_t *count);

// Finds the entity with a net id.
SightlineStatus sightline_world_find(struct SightlineServer *server,
                                     uint64_t net_id,
                                     struct SightlineEntity *entity);

// Finds the class that the settings declare under a name.
SightlineStatus sightline_world_class(struct SightlineServer *server, const char *name, uint8_t *class_id);

// Moves a batch of entities. Clients glide to the new poses.
SightlineStatus sightline_world_set_poses(struct SightlineServer *server,
                                          const struct SightlineEntity *entities,
                                          const struct SightlinePose *poses,
                                          size_t count,
                                          SightlineStatus *statuses);

// Like `sightline_world_set_poses`, from yaws.
SightlineStatus sightline_world_set_upright_poses(struct SightlineServer *server,
                                                  const struct SightlineEntity *entities,
                                                  const struct SightlineUprightPose *poses,
                                                  size_t count,
                                                  SightlineStatus *statuses);

// Sets what the figures of a batch of entities look like. The 16 bits mean what the game likes, such as a team
// and an animation. Replicas don't get them.
SightlineStatus sightline_world_set_looks(struct SightlineServer *server,
                                          const struct SightlineEntity *entities,
                                          const uint16_t *looks,
                                          size_t count,
                                          SightlineStatus *statuses);

// Moves an entity. Clients snap to the new pose.
SightlineStatus sightline_world_teleport(struct SightlineServer *server,
                                         struct SightlineEntity entity,
                                         const struct SightlinePose *pose);

// Reads a batch of poses, as they were written. A passenger's is local to its carrier.
SightlineStatus sightline_world_poses(struct SightlineServer *server,
                                      const struct SightlineEntity *entities,
                                      struct SightlinePose *poses,
                                      size_t count,
                                      SightlineStatus *statuses);

// Reads how far each of a batch of entities was from the nearest viewer's pawn at the last tick, whatever
// the ranges, budgets and audiences. Game AI can sleep on this.
SightlineStatus sightline_world_nearest_players(struct SightlineServer *server,
                                                const struct SightlineEntity *entities,
                                                struct SightlineNearestPlayer *nearest,
                                                size_t count,
                                                SightlineStatus *statuses);

// Reads the pose at which a viewer's client drew an entity, at the `render_time` of one of its inputs.
SightlineStatus sightline_server_rewind(struct SightlineServer *server,
                                        struct SightlineViewer viewer,
                                        struct SightlineEntity entity,
                                        double render_time,
                                        struct SightlinePose *pose);

// Makes a rotation from radians. Yaw turns +z towards +x, and pitch towards +y.
SightlineStatus sightline_rotation_from_angles(float yaw, float pitch, struct SightlineRotation *rotation);

// The reverse of `sightline_rotation_from_angles`.
SightlineStatus sightline_rotation_to_angles(const struct SightlineRotation *rotation,
                                             float *yaw,
                                             float *pitch);

// Moves an entity to another scope, which is a teleport. It takes its passengers along, and a pawn its
// viewer.
SightlineStatus sightline_world_set_scope(struct SightlineServer *server,
                                          struct SightlineEntity entity,
                                          uint64_t scope);

// Gives an entity a range of its own, which may be infinite, or with null its class's.
SightlineStatus sightline_world_set_range(struct SightlineServer *server,
                                          struct SightlineEntity entity,
                                          const double *metres);

// Sets within what distance an entity shows as a marker, or with null takes its class's.
SightlineStatus sightline_world_set_far_radius(struct SightlineServer *server,
                                               struct SightlineEntity entity,
                                               const double *metres);

// Sets how often an entity's markers are refreshed, from 0.1 to 30, or with null takes its class's.
SightlineStatus sightline_world_set_far_rate(struct SightlineServer *server,
                                             struct SightlineEntity entity,
                                             const double *per_second);

// Sets who may see an entity. Those who no longer may lose it on the next tick, without linger.
SightlineStatus sightline_world_set_audience(struct SightlineServer *server,
                                             struct SightlineEntity entity,
                                             const struct SightlineAudience *audience);

// Sets who owns an entity, or with null nobody. A player's viewer holds what the player owns at any
// distance.
SightlineStatus sightline_world_set_owner(struct SightlineServer *server,
                                          struct SightlineEntity entity,
                                          const uint64_t *player);

// Puts an entity in a party. Party 0 is none.
SightlineStatus sightline_world_set_party(struct SightlineServer *server,
                                          struct SightlineEntity entity,
                                          uint64_t party);

// Puts an entity in a guild. Guild 0 is none.
SightlineStatus sightline_world_set_guild(struct SightlineServer *server,
                                          struct SightlineEntity entity,
                                          uint64_t guild);

// Records whether two entities are fighting each other, until the game says otherwise.
SightlineStatus sightline_world_set_fighting(struct SightlineServer *server,
                                             struct SightlineEntity one,
                                             struct SightlineEntity other,
                                             bool fighting);

// Lists the entities that one is fighting.
SightlineStatus sightline_world_opponents(struct SightlineServer *server,
                                          struct SightlineEntity entity,
                                          struct SightlineEntity *opponents,
                                          size_t capacity,
                                          size_t *count);

// Puts `passenger` on `carrier`, where it stands. From now on its pose is local to the carrier.
SightlineStatus sightline_world_board(struct SightlineServer *server,
                                      struct SightlineEntity passenger,
                                      struct SightlineEntity carrier);

// Sets an entity down where it is, off all carriers.
SightlineStatus sightline_world_alight(struct SightlineServer *server, struct SightlineEntity entity);

// Lists those that ride an entity directly.
SightlineStatus sightline_world_passengers(struct SightlineServer *server,
                                           struct SightlineEntity carrier,
                                           struct SightlineEntity *passengers,
                                           size_t capacity,
                                           size_t *count);

// Shows an entity at once that the server is expected to spawn for the input that has just been sent. A change
// later confirms or withdraws it. `id` may be null.
SightlineStatus sightline_client_predict_spawn(struct SightlineClient *client,
                                               uint64_t input,
                                               const struct SightlineFlight *flight,
                                               uint64_t *id);

// Lists the predicted spawns that the server has yet to confirm or withdraw. Draw them beside the replicas.
SightlineStatus sightline_client_predicted_spawns(struct SightlineClient *client,
                                                  struct SightlinePredictedSpawn *spawns,
                                                  size_t stride,
                                                  size_t capacity,
                                                  size_t *count);

// Sets a batch of attributes' values, and leaves their modifiers alone.
SightlineStatus sightline_world_set_attributes(struct SightlineServer *server,
                                               const struct SightlineAttributeWrite *writes,
                                               size_t count,
                                               SightlineStatus *statuses);

// Sets a batch of attributes' modifiers.
SightlineStatus sightline_world_set_modifiers(struct SightlineServer *server,
                                              const struct SightlineAttributeWrite *writes,
                                              size_t count,
                                              SightlineStatus *statuses);

// Replaces values and modifiers in bulk, as after a respec or a load. Observers are sent the whole sheet.
//
// An entry's audience can narrow the attribute's, and never widens it. One that is neither within the
// attribute's nor around it is refused.
SightlineStatus sightline_world_replace_attributes(struct SightlineServer *server,
                                                   struct SightlineEntity entity,
                                                   const struct SightlineAttributeEntry *attributes,
                                                   size_t count);

// Sets which observers get an attribute. Those who gain get its value, and those who lose drop it.
SightlineStatus sightline_world_set_attribute_audience(struct SightlineServer *server,
                                                       struct SightlineEntity entity,
                                                       uint32_t id,
                                                       const struct SightlineAudience *audience);

// Reads one entry of an entity's attribute sheet.
SightlineStatus sightline_world_attribute(struct SightlineServer *server,
                                          struct SightlineEntity entity,
                                          uint32_t id,
                                          struct SightlineAttributeEntry *attribute);

// Lists an entity's attribute sheet, in order of id.
SightlineStatus sightline_world_attributes(struct SightlineServer *server,
                                           struct SightlineEntity entity,
                                           struct SightlineAttributeEntry *attributes,
                                           size_t capacity,
                                           size_t *count);

// Adds or changes a component of up to 16 KiB. An entity's latest-only ones share 400 bytes.
//
// A write can hide a component, but only `sightline_world_set_component_audience` widens its audience. So of
// the audience that it has and the spec's, the narrower stands. If neither is within the other, the spec's
// stands if the last write's spec had another.
SightlineStatus sightline_world_set_component(struct SightlineServer *server,
                                              struct SightlineEntity entity,
                                              const struct SightlineComponentSpec *spec,
                                              const uint8_t *bytes,
                                              size_t length);

// Like `sightline_world_set_component`, for bytes that name entities. Each of the up to 1,024 ascending offsets in
// `references` is that of a little-endian `uint64_t` net id. A client reads it as 0 while it has no replica of that
// entity, and learns nothing of it. The component can't be latest-only.
SightlineStatus sightline_world_set_component_with_references(struct SightlineServer *server,
                                                              struct SightlineEntity entity,
                                                              const struct SightlineComponentSpec *spec,
                                                              const uint8_t *bytes,
                                                              size_t length,
                                                              const uint32_t *references,
                                                              size_t count);

// Sets which observers get a component. Those who gain get its value, and those who lose drop it.
SightlineStatus sightline_world_set_component_audience(struct SightlineServer *server,
                                                       struct SightlineEntity entity,
                                                       uint8_t key,
                                                       const struct SightlineAudience *audience);

// Removes an entity's component, if it has one under this key.
SightlineStatus sightline_world_remove_component(struct SightlineServer *server,
                                                 struct SightlineEntity entity,
                                                 uint8_t key);

// Copies out an entity's component.
SightlineStatus sightline_world_component(struct SightlineServer *server,
                                          struct SightlineEntity entity,
                                          uint8_t key,
                                          struct SightlineBuffer *bytes);

// Sends an ability event, reliably, to the observers of its caster and of its victim. Each learns nothing of
// whichever of the two it doesn't hold. Emit a fatal hit before the despawn.
SightlineStatus sightline_world_emit_ability(struct SightlineServer *server,
                                             const struct SightlineAbilityEvent *event);

// Like `sightline_world_emit_ability`, for a hit that `deflector` turned aside. Its observers get it too.
SightlineStatus sightline_world_emit_deflection(struct SightlineServer *server,
                                                const struct SightlineAbilityEvent *event,
                                                struct SightlineEntity deflector);

// Encodes an ability event, for a game with its own netcode. The bytes don't say its kind.
SightlineStatus sightline_ability_encode(const struct SightlineAbilityEvent *event,
                                         struct SightlineBuffer *bytes);

// Decodes exactly one ability event of the given kind.
SightlineStatus sightline_ability_decode(SightlineAbilityKind kind,
                                         const uint8_t *bytes,
                                         size_t length,
                                         struct SightlineAbilityEvent *event);

// Packs a direction into 32 bits, good to 0.01 degrees. The zero vector reads back as +z.
SightlineStatus sightline_direction_pack(const struct SightlineVector *direction, uint32_t *bits);

// Unpacks any 32 bits into a unit vector.
SightlineStatus sightline_direction_unpack(uint32_t bits, struct SightlineVector *direction);

// Sends an event of up to 16 KiB with the next tick, to the viewers that hold `subject` then, even if it has
// despawned. `kind` is the game's to choose.
SightlineStatus sightline_world_emit_to_observers(struct SightlineServer *server,
                                                  struct SightlineEntity subject,
                                                  uint16_t kind,
                                                  SightlineChannel channel,
                                                  const uint8_t *bytes,
                                                  size_t length);

// Sends an event to a player's viewer, if there is one.
SightlineStatus sightline_world_emit_to_player(struct SightlineServer *server,
                                               uint64_t player,
                                               uint16_t kind,
                                               SightlineChannel channel,
                                               const uint8_t *bytes,
                                               size_t length);

// Sends an event to every viewer in a scope.
SightlineStatus sightline_world_emit_to_scope(struct SightlineServer *server,
                                              uint64_t scope,
                                              uint16_t kind,
                                              SightlineChannel channel,
                                              const uint8_t *bytes,
                                              size_t length);

// Sends an event to one viewer.
SightlineStatus sightline_viewer_emit(struct SightlineServer *server,
                                      struct SightlineViewer viewer,
                                      uint16_t kind,
                                      SightlineChannel channel,
                                      const uint8_t *bytes,
                                      size_t length);

// Installs the game's own rule for who may see what, on top of audiences, and revalidates. A null `allows`
// removes it. Only the entities that `is_public` names, or with null none, are in the crowd and count for
// density scaling.
//
// Both are called from several threads at once, during a tick or an explanation, and must return: no
// exception or `longjmp` may leave them. `allows` may call the `sightline_world_` functions that only read.
// Any other call on this server is refused as busy.
SightlineStatus sightline_server_set_authorizer(struct SightlineServer *server,
                                                SightlineAllows allows,
                                                SightlineIsPublic is_public,
                                                void *context);

// Re-tests everything that any viewer holds, before the next byte is produced. Call it when the authorizer's
// answers have changed. A changed audience or clearance needs no call.
SightlineStatus sightline_server_revalidate(struct SightlineServer *server);

// Like `sightline_server_revalidate`, for one viewer.
SightlineStatus sightline_viewer_revalidate(struct SightlineServer *server, struct SightlineViewer viewer);

// Answers "why does this viewer see, or not see, this entity, and at what rate?", as values and as a
// sentence. Either may be null. It reveals hidden state, so keep it from players.
SightlineStatus sightline_server_explain(struct SightlineServer *server,
                                         struct SightlineViewer viewer,
                                         struct SightlineEntity entity,
                                         struct SightlineExplanation *explanation,
                                         struct SightlineBuffer *sentence);

// Lists the last tick's leaves and then enters, viewer by viewer. Carriers enter before their passengers,
// and leave after them.
SightlineStatus sightline_server_view_changes(struct SightlineServer *server,
                                              struct SightlineViewChange *changes,
                                              size_t stride,
                                              size_t capacity,
                                              size_t *count);

// Lists the viewers that hold an entity.
SightlineStatus sightline_server_observers(struct SightlineServer *server,
                                           struct SightlineEntity entity,
                                           struct SightlineViewer *viewers,
                                           size_t capacity,
                                           size_t *count);

// Counts an entity's observers that are not sent it on every tick.
SightlineStatus sightline_server_limited_observers(struct SightlineServer *server,
                                                   struct SightlineEntity entity,
                                                   size_t *count);

// Lists the entities that a viewer holds.
SightlineStatus sightline_viewer_held(struct SightlineServer *server,
                                      struct SightlineViewer viewer,
                                      struct SightlineEntity *entities,
                                      size_t capacity,
                                      size_t *count);

// Lists the held entities whose unreliable updates should go to a viewer in this tick.
SightlineStatus sightline_viewer_due(struct SightlineServer *server,
                                     struct SightlineViewer viewer,
                                     struct SightlineEntity *entities,
                                     size_t capacity,
                                     size_t *count);

// Lists the entities that a viewer gets markers of.
SightlineStatus sightline_viewer_markers(struct SightlineServer *server,
                                         struct SightlineViewer viewer,
                                         struct SightlineEntity *entities,
                                         size_t capacity,
                                         size_t *count);

// Lists the entities that a viewer gets figures of.
SightlineStatus sightline_viewer_figures(struct SightlineServer *server,
                                         struct SightlineViewer viewer,
                                         struct SightlineEntity *entities,
                                         size_t capacity,
                                         size_t *count);

// Says whether an update of an entity should go to a viewer in this tick. A reliable one does if the entity is
// held.
SightlineStatus sightline_viewer_should_send(struct SightlineServer *server,
                                             struct SightlineViewer viewer,
                                             struct SightlineEntity entity,
                                             SightlineChannel channel,
                                             bool *answer);

// Reads how often a viewer is sent an entity that it holds.
SightlineStatus sightline_viewer_pace(struct SightlineServer *server,
                                      struct SightlineViewer viewer,
                                      struct SightlineEntity entity,
                                      struct SightlinePace *pace);

// Gives an entity a cap interval for one viewer, in place of the one that its rank gives it. It stands until
// it is removed, by an interval of 1 or the origin "none".
SightlineStatus sightline_viewer_set_interval(struct SightlineServer *server,
                                              struct SightlineViewer viewer,
                                              struct SightlineEntity entity,
                                              uint8_t interval,
                                              SightlineOrigin origin);

// Removes every interval that the game has set for an entity.
SightlineStatus sightline_server_clear_intervals(struct SightlineServer *server,
                                                 struct SightlineEntity entity);

// Adds a viewer that plays `pawn`, or with a zero entity a spectator.
SightlineStatus sightline_server_add_viewer(struct SightlineServer *server,
                                            struct SightlineEntity pawn,
                                            struct SightlineViewer *viewer);

// Forgets a viewer and its unsent payloads. Its pawn stays in the world.
SightlineStatus sightline_server_remove_viewer(struct SightlineServer *server, struct SightlineViewer viewer);

// Lists every viewer.
SightlineStatus sightline_server_viewers(struct SightlineServer *server,
                                         struct SightlineViewer *viewers,
                                         size_t capacity,
                                         size_t *count);

// Reads a viewer's settings and state.
SightlineStatus sightline_viewer_info(struct SightlineServer *server,
                                      struct SightlineViewer viewer,
                                      struct SightlineViewerInfo *info);

// Sets the entity that a viewer plays. With a zero entity it is a spectator, in the scope where it was.
SightlineStatus sightline_viewer_set_pawn(struct SightlineServer *server,
                                          struct SightlineViewer viewer,
                                          struct SightlineEntity pawn);

// Sets whose viewer it is, or with null nobody's. It always holds what that player owns.
SightlineStatus sightline_viewer_set_player(struct SightlineServer *server,
                                            struct SightlineViewer viewer,
                                            const uint64_t *player);

// Sets the scope that a spectator looks into. A viewer with a pawn is in its pawn's.
SightlineStatus sightline_viewer_set_scope(struct SightlineServer *server,
                                           struct SightlineViewer viewer,
                                           uint64_t scope);

// Sets the mask that audiences are tested against. It starts as 0.
SightlineStatus sightline_viewer_set_clearance(struct SightlineServer *server,
                                               struct SightlineViewer viewer,
                                               uint64_t clearance);

// Replaces a viewer's foci with up to 8. Include one on its pawn to keep that.
SightlineStatus sightline_viewer_set_foci(struct SightlineServer *server,
                                          struct SightlineViewer viewer,
                                          const struct SightlineFocus *foci,
                                          size_t stride,
                                          size_t count);

// Adds a focus where a client says that its camera is, clamped to near the pawn, or with null removes it.
SightlineStatus sightline_viewer_set_camera_hint(struct SightlineServer *server,
                                                 struct SightlineViewer viewer,
                                                 const struct SightlinePosition *position);

// Sets a viewer's current target, which is pinned, or with a zero entity none.
SightlineStatus sightline_viewer_set_target(struct SightlineServer *server,
                                            struct SightlineViewer viewer,
                                            struct SightlineEntity target);

// Sets the range of a viewer's longest ability, which widens its engagement radius.
SightlineStatus sightline_viewer_set_ability_range(struct SightlineServer *server,
                                                   struct SightlineViewer viewer,
                                                   double metres);

// Replaces the game's additions to a viewer's always set, which it holds at any distance within its scope.
SightlineStatus sightline_viewer_set_always(struct SightlineServer *server,
                                            struct SightlineViewer viewer,
                                            const struct SightlineEntity *entities,
                                            size_t count);

// Adds an entity to a viewer's always set.
SightlineStatus sightline_viewer_add_always(struct SightlineServer *server,
                                            struct SightlineViewer viewer,
                                            struct SightlineEntity entity);

// Takes an entity out of the game's additions to a viewer's always set.
SightlineStatus sightline_viewer_remove_always(struct SightlineServer *server,
                                               struct SightlineViewer viewer,
                                               struct SightlineEntity entity);

// Sets how many bytes a viewer may be sent in any one second: at least 100, or 0 for unlimited.
SightlineStatus sightline_viewer_set_byte_budget(struct SightlineServer *server,
                                                 struct SightlineViewer viewer,
                                                 uint32_t per_second);

// Sets the size of a viewer's largest datagram, from 512 to 65,000 bytes.
SightlineStatus sightline_viewer_set_max_datagram_size(struct SightlineServer *server,
                                                       struct SightlineViewer viewer,
                                                       uint32_t bytes);

// For a game that takes inputs before it applies them: the number of the newest that the pawn's pose
// includes. Call it after `sightline_server_take_inputs`, which assumes the last that it returns.
SightlineStatus sightline_viewer_set_applied_input(struct SightlineServer *server,
                                                   struct SightlineViewer viewer,
                                                   uint64_t number);

// Makes a level of `vertices`, and of `indices` into those, three for each triangle. `parts` name runs of the triangles,
// from the first on, and may be none. A million triangles take seconds. Any number of servers and scopes can share a
// level, and it can be freed as soon as it has been set.
SightlineStatus sightline_walls_new(const struct SightlinePosition *vertices,
                                    size_t vertex_count,
                                    const uint32_t *indices,
                                    size_t index_count,
                                    const struct SightlineWallPart *parts,
                                    size_t part_count,
                                    struct SightlineWalls **walls);

// Sets the level of a scope, or with a null `scope` of all that have none of their own. From the next tick on, a viewer
// is sent nothing of an entity that these walls cover.
SightlineStatus sightline_world_set_walls(struct SightlineServer *server,
                                          const uint64_t *scope,
                                          struct SightlineWalls *walls);

// Takes away the level of a scope, or with a null `scope` that of the world.
SightlineStatus sightline_world_remove_walls(struct SightlineServer *server, const uint64_t *scope);

// Makes an entity block sight, as a door or smoke does, or with null no longer. It is never covered itself.
SightlineStatus sightline_world_set_barrier(struct SightlineServer *server,
                                            struct SightlineEntity entity,
                                            const struct SightlineBarrier *barrier);

// Puts an entity in a team, whose members walls never cover from each other. Team 0 is none.
SightlineStatus sightline_world_set_team(struct SightlineServer *server,
                                         struct SightlineEntity entity,
                                         uint16_t team);

// Lets a viewer see what walls cover, as a referee may.
SightlineStatus sightline_viewer_set_sees_through_walls(struct SightlineServer *server,
                                                        struct SightlineViewer viewer,
                                                        bool sees);

// Makes a client, which waits for a server's first message. It needs no settings.
SightlineStatus sightline_client_new(struct SightlineClient **client);

// Takes in one payload from the server. `now` is the seconds since any fixed start. A bad datagram has no
// effect. A bad reliable message resets the client, and the connection should be closed.
SightlineStatus sightline_client_receive(struct SightlineClient *client,
                                         double now,
                                         SightlineChannel channel,
                                         const uint8_t *bytes,
                                         size_t length);

// Advances the render time. Call it on every frame, before reading changes, replicas and figures.
SightlineStatus sightline_client_update(struct SightlineClient *client, double now);

// Shows every change that has arrived, without waiting for the render time. It is for a test or a bot that
// wants the newest state, and doesn't draw or aim.
SightlineStatus sightline_client_catch_up(struct SightlineClient *client);

// Takes the payloads for the server since the last call. Call it about once a tick.
SightlineStatus sightline_client_flush(struct SightlineClient *client,
                                       struct SightlinePayload *payloads,
                                       size_t stride,
                                       size_t capacity,
                                       size_t *count,
                                       struct SightlineBuffer *bodies);

// Forgets the server. Every replica leaves, and what was waiting to be sent is dropped. Call it when the
// game's own transport loses the connection.
SightlineStatus sightline_client_reset(struct SightlineClient *client);

// Reads a client's state.
SightlineStatus sightline_client_info(struct SightlineClient *client, struct SightlineClientInfo *info);

// Reads the tick whose payloads would be arriving at `now`, or 0 before the server's first message.
SightlineStatus sightline_client_server_time(struct SightlineClient *client, double now, double *ticks);

// Sends an input of up to 255 bytes, which is repeated in every datagram until the server has it. `number`
// may be null.
SightlineStatus sightline_client_send_input(struct SightlineClient *client,
                                            const uint8_t *bytes,
                                            size_t length,
                                            uint64_t *number);

// Lists the inputs that the pawn's latest pose doesn't include, oldest first. `sightline_client_simulate` replays
// them.
SightlineStatus sightline_client_unapplied_inputs(struct SightlineClient *client,
                                                  struct SightlineExtent *inputs,
                                                  size_t capacity,
                                                  size_t *count,
                                                  struct SightlineBuffer *bodies);

// Sends a message of up to 16 KiB to the game, reliably and in order.
SightlineStatus sightline_client_send_message(struct SightlineClient *client,
                                              const uint8_t *bytes,
                                              size_t length);

// Tells the server where the camera is, so that it also looks from there, or with null to stop. This is a
// reliable message: send it when the camera has moved some metres, not on every frame.
SightlineStatus sightline_client_set_camera_hint(struct SightlineClient *client,
                                                 const struct SightlinePosition *position);

// Takes what has happened since the last call, in order. The replicas reflect it already. A change comes when
// its entity is drawn at the tick on which it happened. The pawn's, and events about no entity, don't wait.
SightlineStatus sightline_client_take_changes(struct SightlineClient *client,
                                              struct SightlineChange *changes,
                                              size_t stride,
                                              size_t capacity,
                                              size_t *count,
                                              struct SightlineBuffer *bodies);

// Lists every figure for instanced drawing, at the same index in each array. An array that isn't wanted may
// be null, and the others have room for `capacity` items. If that is too few, they have the first so many.
//
// Positions are relative to `origin`, or with null to the world's. Yaws are in radians, from +z towards +x.
// The order may differ from one frame to the next.
SightlineStatus sightline_client_draw_figures(struct SightlineClient *client,
                                              const struct SightlinePosition *origin,
                                              uint64_t *net_ids,
                                              uint8_t *classes,
                                              struct SightlineVector *positions,
                                              float *yaws,
                                              uint16_t *looks,
                                              size_t capacity,
                                              size_t *count);

// Reads one figure. An entity that is a replica or a marker is not found.
SightlineStatus sightline_client_figure(struct SightlineClient *client,
                                        uint64_t net_id,
                                        struct SightlineFigureInfo *info);

// Reads how many inputs to send in this frame, so that there is one for each tick. It follows the wishes of a server
// with `pace_inputs`. Those that the frame leaves unsent are not owed.
SightlineStatus sightline_client_inputs_due(struct SightlineClient *client,
                                            uint32_t *count);

// Replays the unapplied inputs through `step`, from the server's newest state. Call it on each frame, after sending
// inputs. The replicas of the pawn and of its vehicle then have the predicted components, and a pose that moves
// through the newest input and eases corrections away. Without a pawn it does nothing.
SightlineStatus sightline_client_simulate(struct SightlineClient *client,
                                          SightlineStep step,
                                          void *context);

// Runs `step` with one input on a viewer's pawn and vehicle, and writes the outcome to the world. Without a pawn it does
// nothing.
SightlineStatus sightline_viewer_simulate(struct SightlineServer *server,
                                          struct SightlineViewer viewer,
                                          SightlineStep step,
                                          void *context,
                                          const uint8_t *input,
                                          size_t length);

// Reads a body's unrounded pose, relative to its carrier.
SightlineStatus sightline_prediction_pose(struct SightlinePrediction *state,
                                          SightlineBodyKind body,
                                          struct SightlinePose *pose);

// Moves a body, relative to its carrier.
SightlineStatus sightline_prediction_set_pose(struct SightlinePrediction *state,
                                              SightlineBodyKind body,
                                              const struct SightlinePose *pose);

// Copies out one of a body's predicted components.
SightlineStatus sightline_prediction_component(struct SightlinePrediction *state,
                                               SightlineBodyKind body,
                                               uint8_t key,
                                               struct SightlineBuffer *bytes);

// Changes a predicted component that a body has. An entity's share 160 bytes.
SightlineStatus sightline_prediction_set_component(struct SightlinePrediction *state,
                                                   SightlineBodyKind body,
                                                   uint8_t key,
                                                   const uint8_t *bytes,
                                                   size_t length);

// Lists every replica that is to be drawn, which leaves out the covered ones.
SightlineStatus sightline_client_replicas(struct SightlineClient *client,
                                          struct SightlineReplica *replicas,
                                          size_t stride,
                                          size_t capacity,
                                          size_t *count);

// Lists the replicas that walls cover, each where it was last seen.
SightlineStatus sightline_client_covered_replicas(struct SightlineClient *client,
                                                  struct SightlineReplica *replicas,
                                                  size_t stride,
                                                  size_t capacity,
                                                  size_t *count);

// Lists every marker, in order of net id.
SightlineStatus sightline_client_markers(struct SightlineClient *client,
                                         struct SightlineMarker *markers,
                                         size_t stride,
                                         size_t capacity,
                                         size_t *count);

// Reads one replica.
SightlineStatus sightline_client_replica(struct SightlineClient *client,
                                         uint64_t net_id,
                                         struct SightlineReplicaInfo *info);

// Reads a replica's smooth pose at any time in ticks, back to a quarter of a second before its render time.
SightlineStatus sightline_client_pose_at(struct SightlineClient *client,
                                         uint64_t net_id,
                                         double ticks,
                                         struct SightlinePose *pose);

// Reads one of a replica's attributes. One that this client may not know is not found.
SightlineStatus sightline_client_attribute(struct SightlineClient *client,
                                           uint64_t net_id,
                                           uint32_t id,
                                           struct SightlineAttributeEntry *attribute);

// Lists a replica's attribute sheet, in order of id.
SightlineStatus sightline_client_attributes(struct SightlineClient *client,
                                            uint64_t net_id,
                                            struct SightlineAttributeEntry *attributes,
                                            size_t capacity,
                                            size_t *count);

// Copies out one of a replica's components. One that this client may not know is not found.
SightlineStatus sightline_client_component(struct SightlineClient *client,
                                           uint64_t net_id,
                                           uint8_t key,
                                           struct SightlineBuffer *bytes);

// Copies out the name that a class has in the server's settings. That of class 0 is empty.
SightlineStatus sightline_client_class_name(struct SightlineClient *client,
                                            uint8_t class_id,
                                            struct SightlineBuffer *name);

// Has a viewer see what `subject` sees, or with a zero subject through its own eyes again. Unless it follows
// `with_private`, it goes on reading only the values that it may read itself. That ends when the subject is removed.
SightlineStatus sightline_viewer_follow(struct SightlineServer *server,
                                        struct SightlineViewer viewer,
                                        struct SightlineViewer subject,
                                        bool with_private);

// Reads through whose eyes a viewer looks, which is zero if they are its own.
SightlineStatus sightline_viewer_followed(struct SightlineServer *server,
                                          struct SightlineViewer viewer,
                                          struct SightlineViewer *subject);

// Keeps the last so many seconds of what a viewer sees, up to 30, to cut clips from. 0 stops that. Unless it is
// `with_private`, the recording has only the values that everyone may read.
SightlineStatus sightline_viewer_record(struct SightlineServer *server,
                                        struct SightlineViewer viewer,
                                        double seconds,
                                        bool with_private);

// Sends a viewer the last so many seconds of `subject`'s recording. The clip ends with the next tick.
SightlineStatus sightline_viewer_send_clip(struct SightlineServer *server,
                                           struct SightlineViewer viewer,
                                           struct SightlineViewer subject,
                                           double seconds);

// Copies out the seconds of a viewer's recording up to the last tick, as a clip of at most 2 MiB.
SightlineStatus sightline_viewer_cut_clip(struct SightlineServer *server,
                                          struct SightlineViewer viewer,
                                          double seconds,
                                          struct SightlineBuffer *clip);

// Sends a viewer a clip that has been cut.
SightlineStatus sightline_viewer_forward_clip(struct SightlineServer *server,
                                              struct SightlineViewer viewer,
                                              const uint8_t *clip,
                                              size_t length);

// Makes a client that plays a clip, beside the live one. Update, read and free it like any other. The first update
// shows the clip's start, and the times after that set its speed.
SightlineStatus sightline_client_playing(const uint8_t *clip,
                                         size_t length,
                                         struct SightlineClient **client);

// Sets a value on a scope, or with a null `scope` on the world. Viewers get it when they join or enter the scope, and
// its changes reliably. A scope's value stands in for the world's under the same key.
//
// The rest is as in `sightline_world_set_component_with_references`, but the audience is everyone or those cleared.
SightlineStatus sightline_world_set_state(struct SightlineServer *server,
                                          const uint64_t *scope,
                                          const struct SightlineComponentSpec *spec,
                                          const uint8_t *bytes,
                                          size_t length,
                                          const uint32_t *references,
                                          size_t count);

// Sets which viewers get a value of a scope, or with a null `scope` of the world.
SightlineStatus sightline_world_set_state_audience(struct SightlineServer *server,
                                                   const uint64_t *scope,
                                                   uint8_t key,
                                                   const struct SightlineAudience *audience);

// Removes a value from a scope, or with a null `scope` from the world, if there is one under this key.
SightlineStatus sightline_world_remove_state(struct SightlineServer *server,
                                             const uint64_t *scope,
                                             uint8_t key);

// Removes every value from a scope, or with a null `scope` from the world.
SightlineStatus sightline_world_clear_state(struct SightlineServer *server, const uint64_t *scope);

// Copies out a value of a scope, or with a null `scope` of the world.
SightlineStatus sightline_world_state(struct SightlineServer *server,
                                      const uint64_t *scope,
                                      uint8_t key,
                                      struct SightlineBuffer *bytes);

// Copies out the value that is set on the client's scope, or else on the world. One that it may not know is not found.
SightlineStatus sightline_client_state(struct SightlineClient *client,
                                       uint8_t key,
                                       struct SightlineBuffer *bytes);

// Starts to connect, and returns at once. Watch the info for the outcome.
SightlineStatus sightline_connection_open(const struct SightlineConnectionOptions *options,
                                          struct SightlineConnection **connection);

// Gives a client what has arrived, and resets it if the connection has ended. A connection has no thread, so
// call this on every frame, also during a long load.
SightlineStatus sightline_connection_receive(struct SightlineConnection *connection,
                                             struct SightlineClient *client,
                                             double now);

// Sends what a client has for the server, once the connection is joined.
SightlineStatus sightline_connection_send(struct SightlineConnection *connection,
                                          struct SightlineClient *client);

// Reads how far a connection has come. `message` may be null. It gets why the connection closed, for a
// person to read, or else no text.
SightlineStatus sightline_connection_info(struct SightlineConnection *connection,
                                          struct SightlineConnectionInfo *info,
                                          struct SightlineBuffer *message);

// Starts over, to get the player's pawn back within the server's grace time.
SightlineStatus sightline_connection_reconnect(struct SightlineConnection *connection);

// Opens the port. `limits` may be null.
SightlineStatus sightline_listener_bind(const struct SightlineListenerOptions *options,
                                        const struct SightlineListenerLimits *limits,
                                        struct SightlineListener **listener);

// Copies out the address that it listens on, as IP:PORT.
SightlineStatus sightline_listener_address(struct SightlineListener *listener,
                                           struct SightlineBuffer *address);

// Copies out the TCP address at which it takes WebSockets, as IP:PORT, or no text if it takes none.
SightlineStatus sightline_listener_websocket_address(struct SightlineListener *listener,
                                                     struct SightlineBuffer *address);

// Copies out the hash of the certificate that it presents, as 64 hexadecimal digits, for clients to pin.
SightlineStatus sightline_listener_certificate_hash(struct SightlineListener *listener,
                                                    struct SightlineBuffer *hash);

// Copies out its metrics, in Prometheus's text format.
SightlineStatus sightline_listener_metrics(struct SightlineListener *listener, struct SightlineBuffer *text);

// Presents another certificate to new connections. Those that are open go on undisturbed.
SightlineStatus sightline_listener_set_certificate(struct SightlineListener *listener,
                                                   const char *chain_pem,
                                                   const char *private_key_pem);

// Ticks the server, in place of `sightline_server_tick`, and sends its payloads.
SightlineStatus sightline_listener_tick(struct SightlineListener *listener,
                                        struct SightlineServer *server,
                                        double now);

// Frees the listener like `sightline_free`, and tells every client this message. If events wait for the next
// tick, it first ticks the server once more.
SightlineStatus sightline_listener_shutdown(struct SightlineListener *listener, const char *message);

// Feeds the server what its clients have sent, and takes what has happened to players, in order. Call it at
// the start of each tick.
SightlineStatus sightline_listener_receive(struct SightlineListener *listener,
                                           struct SightlineServer *server,
                                           struct SightlinePlayerEvent *events,
                                           size_t stride,
                                           size_t capacity,
                                           size_t *count,
                                           struct SightlineBuffer *texts);

// Lets in a player who is joining, with a pawn or with a zero entity as a spectator, and adds its viewer.
// After a later receive the client may have gone, and is then not found.
SightlineStatus sightline_listener_accept(struct SightlineListener *listener,
                                          struct SightlineServer *server,
                                          uint64_t player,
                                          struct SightlineEntity pawn,
                                          struct SightlineViewer *viewer);

// Turns away a player who is joining, and tells it why with the next tick.
SightlineStatus sightline_listener_refuse(struct SightlineListener *listener,
                                          uint64_t player,
                                          const char *message);

// Puts a player out with no grace time, and tells it why with the next tick, after the events that have been
// emitted. The receive after that tick has its leave at the latest.
SightlineStatus sightline_listener_kick(struct SightlineListener *listener,
                                        struct SightlineServer *server,
                                        uint64_t player,
                                        const char *message);

// Lists every connected player, in no particular order.
SightlineStatus sightline_listener_sessions(struct SightlineListener *listener,
                                            struct SightlineSession *sessions,
                                            size_t stride,
                                            size_t capacity,
                                            size_t *count,
                                            struct SightlineBuffer *texts);

// Makes the secret with which a login service issues tokens, as PEM.
SightlineStatus sightline_token_generate_key(struct SightlineBuffer *signing_key_pem);

// Copies out that secret's public half as PEM, which is a listener's token key.
SightlineStatus sightline_token_public_key(const char *signing_key_pem,
                                           struct SightlineBuffer *token_key_pem);

// Issues a token that admits its bearer once.
SightlineStatus sightline_token_issue(const char *signing_key_pem,
                                      const struct SightlineClaims *claims,
                                      struct SightlineBuffer *token);

// Takes the tokens that have come to a listener with `verifies_tokens`. Answer each from any thread, within the
// handshake time.
SightlineStatus sightline_listener_take_verifications(struct SightlineListener *listener,
                                                      struct SightlineVerification *verifications,
                                                      size_t stride,
                                                      size_t capacity,
                                                      size_t *count,
                                                      struct SightlineBuffer *texts);

// Says whose token it is, and that player is then joining. `subject` may be null, and so may `claims`, which is a
// JSON object and needs a subject. A client that has gone is not found.
SightlineStatus sightline_listener_admit_token(struct SightlineListener *listener,
                                               uint64_t id,
                                               uint64_t player,
                                               const char *name,
                                               const char *subject,
                                               const char *claims);

// Tells a client why its token is bad. One that has gone is not found.
SightlineStatus sightline_listener_refuse_token(struct SightlineListener *listener,
                                                uint64_t id,
                                                const char *message);

// Gives the player's id that an issuer's subject has under a `player_secret`.
SightlineStatus sightline_subject_player(const char *secret,
                                         const char *issuer,
                                         const char *subject,
                                         uint64_t *player);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SIGHTLINE_H */
