//! One ability event. Whatever decodes has unit directions, and comes back the same from its own encoding.

#![no_main]

use sightline::{AbilityEvent, AbilityHead, AbilityKind, Direction, Hit, HitShape, NetId, Victim};
use sightline_fuzz::sow;

libfuzzer_sys::fuzz_target!(init: sow(seeds), |input: &[u8]| {
    for kind in [AbilityKind::Destroyed, AbilityKind::Redirect, AbilityKind::Hit] {
        let Ok(event) = AbilityEvent::decode(kind, input) else { continue };
        let encoded = encode(event);
        assert!(event.kind() == kind && encoded.len() <= input.len());
        assert_eq!(AbilityEvent::decode(kind, &encoded), Ok(event));

        let direction = match event {
            AbilityEvent::Redirect { heading, .. } => heading,
            AbilityEvent::Hit(Hit { shape: HitShape::Deflected { heading }, .. }) => heading,
            AbilityEvent::Hit(Hit { shape: HitShape::Impact { normal, .. }, .. }) => normal,
            _ => continue,
        };
        let length: f32 = direction.to_vector().iter().map(|axis| axis * axis).sum();
        assert!((length - 1.0).abs() < 1e-4, "{direction:?}");
    }
});

fn encode(event: AbilityEvent) -> Vec<u8> {
    let mut bytes = Vec::new();
    event.encode(&mut bytes);
    bytes
}

fn seeds() -> Vec<Vec<u8>> {
    let head = AbilityHead { caster: NetId::new(300), ability: u64::MAX, container: 7, object: 9 };
    let heading = Direction::new([0.3, -0.5, -0.8]);
    let impact = |victim| HitShape::Impact { point: [1.0, 2.0, 3.0], normal: heading, direct: true, victim };
    let shapes = [
        HitShape::Deflected { heading },
        impact(Victim::None),
        impact(Victim::Known(NetId::new(5).unwrap())),
    ];
    let hits = shapes.map(|shape| AbilityEvent::Hit(Hit { head, shape, blocked: true, ended: false }));
    let others = [AbilityEvent::Destroyed(head), AbilityEvent::Redirect { head, heading, tick: 1000 }];
    hits.into_iter().chain(others).map(encode).collect()
}
