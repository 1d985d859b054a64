//! What `sightline config` says about each section and key.

/// The keys of a class, which are left out of the settings until they are set.
pub(super) const CLASS_KEYS: [(&str, &str); 14] = [
    ("radius", "The range, in place of interest.radius."),
    ("budget", "How many of this class one viewer holds, whatever else it holds. 0 is unlimited."),
    ("precision", "In place of streaming.precision."),
    ("rotation", "In place of streaming.rotation."),
    ("bands", "In place of streaming.bands."),
    ("crowd_radius", "In place of crowd.radius."),
    ("far_radius", "In place of far.radius."),
    ("far_rate", "In place of far.rate."),
    ("walls", "Whether walls can cover it. They can unless this is false."),
    ("eye", "In place of sight.eye."),
    ("body_radius", "In place of sight.body_radius."),
    ("body_bottom", "In place of sight.body_bottom."),
    ("body_top", "In place of sight.body_top."),
    ("speed", "In place of sight.speed."),
];

/// The comment for a section or a dotted key, other than a class's.
pub(super) fn about(key: &str) -> Option<&'static str> {
    Some(match key {
        "tick_rate" => "Ticks per second.",
        "rewind_history" => "How far back a rewind for lag compensation can reach. 0 keeps no history.",
        "pace_inputs" => {
            "Whether the game gets one of each client's inputs a tick, from a buffer that hides jitter."
        }
        "payloads" => "Whether ticks produce payloads. A game with its own netcode turns this off.",
        "parallel" => "Whether viewers are served in parallel. The output is the same either way.",
        "simd" => {
            "The instruction set: auto, scalar, sse2, sse4, avx2, avx512 or neon. The output is the same."
        }
        "net_id_seed" => "Makes assigned net ids repeatable, for tests. With 0 their order is secret.",

        "interest" => "Who holds what.",
        "interest.radius" => "The range of entities without a class. inf is unlimited.",
        "interest.exit_margin" => "How far beyond its range a held entity stays.",
        "interest.linger" => "How long a held entity stays once it is beyond the exit margin.",
        "interest.budget" => "How many entities without a class one viewer holds. 0 is unlimited.",
        "interest.pass_rate" => "How many times a second each viewer's held set is worked out again.",
        "interest.camera_reach" => {
            "How far a camera hint may be from the pawn, or a spectator's from its first focus. 0 ignores hints."
        }

        "relevance" => "Who wins a place when a budget is full. The scores add up.",
        "relevance.fighting" => "The score for fighting the viewer's pawn.",
        "relevance.party" => "The score for being in its party.",
        "relevance.guild" => "The score for being in its guild.",
        "relevance.nearness" => "The score at distance zero, which falls linearly to 0 at the range.",
        "relevance.incumbent_distance" => "The share of its distance that counts against a held entity.",
        "relevance.pin_radius" => {
            "Within this distance the target and the party are held whatever the budget."
        }

        "streaming" => "How often, and in how many bytes.",
        "streaming.full_rate_cap" => {
            "How many of a viewer's most relevant entities are sent every tick. 0 is unlimited."
        }
        "streaming.cap_interval" => "The rest are sent once in this many ticks.",
        "streaming.engaged_full_rate_cap" => "How many engaged entities are sent every tick. 0 is unlimited.",
        "streaming.overflow_interval" => "The other engaged entities are sent once in this many ticks.",
        "streaming.engagement_radius" => "The least radius within which entities are engaged.",
        "streaming.engagement_margin" => {
            "How far beyond a viewer's longest ability range entities are engaged."
        }
        "streaming.max_engagement_radius" => "The greatest radius within which entities are engaged.",
        "streaming.bytes_per_second" => {
            "Each viewer's byte budget, kept over any one second. 0 is unlimited."
        }
        "streaming.enters_per_tick" => "The most enters that one viewer is sent in a tick. 0 is unlimited.",
        "streaming.max_datagram_size" => "The largest datagram, in bytes.",
        "streaming.precision" => "The step to which positions are rounded.",
        "streaming.rotation" => "How much of a rotation is sent: none, yaw, yaw_pitch or full.",
        "streaming.bands" => "Lower rates by distance, nearest first: [{ beyond = 40, interval = 2 }].",

        "density" => "Shorter ranges in crowds.",
        "density.enabled" => "Whether ranges shrink at all.",
        "density.radius" => "The distance within which an entity's neighbours are counted.",
        "density.sparse" => "With this many neighbours or fewer, an entity has its base range.",
        "density.crowded" => "With this many or more, it has its shortest range.",
        "density.min_share" => "The shortest range, as a share of the base range.",
        "density.min_range" => "No range shrinks below this.",
        "density.min_change" => "A new range is applied only when it differs by this much.",

        "crowd" => "Figures for everyone whom a viewer doesn't hold.",
        "crowd.radius" => "The crowd radius of entities without a class, up to 20000. 0 is off.",
        "crowd.rate" => {
            "The most times a second that a figure is refreshed, from 0.1 to 30. A large crowd gets fewer."
        }
        "crowd.precision" => "The step to which the positions of figures are rounded, from 0.0625 to 16.",

        "far" => "Markers for what is too far away to hold.",
        "far.radius" => "The far radius of entities without a class. 0 is off.",
        "far.rate" => "How many times a second markers are refreshed, from 0.1 to 30.",
        "far.max_markers" => "How many markers one viewer gets, nearest first.",

        "sight" => "What walls cover, where there are any. Heights are above an entity's position.",
        "sight.eye" => "The height of a pawn's eye.",
        "sight.eye_radius" => {
            "How far from there the camera can be, as when it leans or is behind the shoulder."
        }
        "sight.body_radius" => "The radius of a body, which is an upright cylinder.",
        "sight.body_bottom" => "The height of its bottom.",
        "sight.body_top" => "The height of its top.",
        "sight.speed" => "How fast an entity may set off, in metres a second.",
        "sight.max_latency" => "The longest round trip that is looked ahead for.",
        "sight.hearing_radius" => "Nothing within this distance of the eye is covered.",
        "sight.team_vision" => "Whether all of a team see what one of them does.",
        "sight.memory" => "How long a client keeps a covered replica.",

        "classes" => "Each class is a section. Keys that it leaves out are as for entities without a class.",
        _ => return None,
    })
}
