//! The exact bytes of the three ability events, and packed directions.

use glam::Vec3;
use proptest::prelude::*;
use sightline::{AbilityEvent, AbilityHead, AbilityKind, Direction, Hit, HitShape, NetId, Victim};

use crate::scene::id;

const HEAD: AbilityHead =
    AbilityHead { caster: NetId::new(5), ability: 6, container: 0xaabb_ccdd, object: 7 };
const HEAD_BYTES: [u8; 7] = [5, 6, 0xdd, 0xcc, 0xbb, 0xaa, 7];
const DIRECTION: Direction = Direction::from_bits(0x4433_2211);
const DIRECTION_BYTES: [u8; 4] = [0x11, 0x22, 0x33, 0x44];
const POINT_BYTES: [u8; 12] = [0, 0, 0x80, 0x3f, 0, 0, 0, 0xc0, 0, 0, 0, 0x3f];
const DEFLECTED: HitShape = HitShape::Deflected { heading: DIRECTION };

fn impact(direct: bool, victim: Victim) -> HitShape {
    HitShape::Impact { point: [1.0, -2.0, 0.5], normal: DIRECTION, direct, victim }
}

fn hit(shape: HitShape) -> AbilityEvent {
    AbilityEvent::Hit(Hit { head: HEAD, shape, blocked: false, ended: false })
}

fn encoded(event: AbilityEvent) -> Vec<u8> {
    let mut bytes = Vec::new();
    event.encode(&mut bytes);
    bytes
}

#[track_caller]
fn assert_layout(event: AbilityEvent, size: usize, parts: &[&[u8]]) {
    assert_eq!((encoded(event), encoded(event).len()), (parts.concat(), size));
    assert_eq!(AbilityEvent::decode(event.kind(), &parts.concat()), Ok(event));
}

#[test]
fn destroyed_is_a_head_of_seven_bytes() {
    assert_layout(AbilityEvent::Destroyed(HEAD), 7, &[&HEAD_BYTES]);
}

#[test]
fn large_ids_grow_as_varints_while_the_container_stays_four_bytes() {
    let head = AbilityHead { caster: Some(id(300)), ability: u64::MAX, container: u32::MAX, object: 128 };
    assert_layout(AbilityEvent::Destroyed(head), 18, &[&[0xac, 2], &[0xff; 9], &[1], &[0xff; 4], &[0x80, 1]]);
}

#[test]
fn a_redirect_is_a_head_a_heading_and_a_tick() {
    let redirect = AbilityEvent::Redirect { head: HEAD, heading: DIRECTION, tick: 300 };
    assert_layout(redirect, 13, &[&HEAD_BYTES, &DIRECTION_BYTES, &[0xac, 2]]);
}

#[test]
fn a_deflection_is_twelve_bytes() {
    assert_layout(hit(DEFLECTED), 12, &[&[1], &HEAD_BYTES, &DIRECTION_BYTES]);
}

#[test]
fn a_hit_on_scenery_is_twenty_four_bytes() {
    assert_layout(hit(impact(false, Victim::None)), 24, &[&[0], &HEAD_BYTES, &POINT_BYTES, &DIRECTION_BYTES]);
}

#[test]
fn a_hit_on_a_victim_is_twenty_five_bytes_with_id_zero_for_an_unknown_one() {
    for (victim, byte) in [(Victim::Known(id(9)), 9), (Victim::Unknown, 0)] {
        assert_layout(
            hit(impact(false, victim)),
            25,
            &[&[4], &HEAD_BYTES, &POINT_BYTES, &DIRECTION_BYTES, &[byte]],
        );
    }
}

#[test]
fn flags_are_bits_of_the_shape_byte_and_cost_nothing_more() {
    for (direct, blocked, ended, byte) in
        [(true, false, false, 2), (false, true, false, 8), (false, false, true, 16)]
    {
        let event =
            AbilityEvent::Hit(Hit { head: HEAD, shape: impact(direct, Victim::None), blocked, ended });
        assert_layout(event, 24, &[&[byte], &HEAD_BYTES, &POINT_BYTES, &DIRECTION_BYTES]);
    }
}

#[test]
fn a_deflection_with_an_impacts_flags_or_an_unknown_one_is_refused() {
    for flag in [2, 4, 32, 64, 128] {
        let mut bytes = encoded(hit(DEFLECTED));
        bytes[0] |= flag;
        assert!(AbilityEvent::decode(AbilityKind::Hit, &bytes).is_err());
    }
}

#[test]
fn the_axes_pack_to_known_bits() {
    let axes = [Vec3::Z, Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::new(0.0, 0.0, -1.0)];
    assert_eq!(
        axes.map(|axis| Direction::new(axis.into()).to_bits()),
        [0, 0x7fff, 0x8001, 0x7fff_0000, 0x7fff_7fff]
    );
}

#[test]
fn a_direction_of_any_length_packs_within_a_hundredth_of_a_degree() {
    let mut random = fastrand::Rng::with_seed(1);
    let any = (0..100_000).map(|n| [(); 3].map(|()| (random.f32() - 0.5) * [1e-30, 1.0, 1e30][n % 3]));
    let seams = (0..27).map(|n| [1, 3, 9].map(|place| (n / place % 3 - 1) as f32));
    for vector in any.chain(seams).filter(|&vector| vector != [0.0; 3]) {
        let [sent, read] =
            [vector, Direction::new(vector).to_vector()].map(|it| Vec3::from(it).as_dvec3().normalize());
        assert!(sent.distance(read) <= 0.01f64.to_radians(), "{vector:?} reads back as {read}");
    }
}

#[test]
fn a_vector_without_a_direction_reads_back_as_forward() {
    for vector in [[0.0; 3], [f32::NAN, 0.0, 1.0], [f32::INFINITY, 0.0, 0.0]] {
        assert_eq!(Direction::new(vector).to_vector(), [0.0, 0.0, 1.0]);
    }
}

fn any_event() -> impl Strategy<Value = AbilityEvent> {
    let number = || (any::<u64>(), 0..64u32).prop_map(|(bits, shift)| bits >> shift);
    let direction = || any::<u32>().prop_map(Direction::from_bits);
    let head = || {
        (number(), number(), any::<u32>(), number()).prop_map(|(caster, ability, container, object)| {
            AbilityHead { caster: NetId::new(caster), ability, container, object: object as u32 }
        })
    };
    let victim =
        proptest::option::of(number().prop_map(|id| NetId::new(id).map_or(Victim::Unknown, Victim::Known)));
    let shape = prop_oneof![
        direction().prop_map(|heading| HitShape::Deflected { heading }),
        (proptest::array::uniform3(-1e7f32..1e7), direction(), any::<bool>(), victim).prop_map(
            |(point, normal, direct, victim)| HitShape::Impact {
                point,
                normal,
                direct,
                victim: victim.unwrap_or_default()
            }
        ),
    ];
    prop_oneof![
        head().prop_map(AbilityEvent::Destroyed),
        (head(), direction(), number()).prop_map(|(head, heading, tick)| AbilityEvent::Redirect {
            head,
            heading,
            tick
        }),
        (head(), shape, any::<[bool; 2]>()).prop_map(|(head, shape, [blocked, ended])| AbilityEvent::Hit(
            Hit { head, shape, blocked, ended }
        )),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(2000) })]

    #[test]
    fn every_ability_event_round_trips_and_no_truncation_of_it_decodes(event in any_event()) {
        let bytes = encoded(event);
        prop_assert_eq!(AbilityEvent::decode(event.kind(), &bytes), Ok(event));
        prop_assert!((0..bytes.len()).all(|len| AbilityEvent::decode(event.kind(), &bytes[..len]).is_err()));
    }
}
