//! The far publisher: who holds each far entity, when they hear of it, and the bytes.

use sightline::FarEntry::{Gone, State};
use sightline::{Audience, ClassId, Config, Error, FarEntry, FarFocus, FarPublisher, FarState, NetId};
use sightline::{PlayerId, Pose, Rotation, Scope, Server, Spawn, Subscriber};

fn id(number: u64) -> NetId {
    NetId::new(number).unwrap()
}

/// Has a far radius of 1,000 m, and so an exit radius of 1,050 m.
fn titan(number: u64, x: f64) -> FarState {
    FarState::new(id(number), [x, 0.0, 0.0], 1000.0)
}

fn at(x: f64) -> [FarFocus; 1] {
    [FarFocus::point(Scope::PUBLIC, [x, 0.0, 0.0])]
}

fn watched_from<const N: usize>(places: [f64; N]) -> (FarPublisher, [Subscriber; N]) {
    let mut publisher = FarPublisher::new(&Config::default()).unwrap();
    let subscribers = places.map(|x| {
        let subscriber = publisher.add_subscriber().unwrap();
        publisher.set_foci(subscriber, &at(x)).unwrap();
        subscriber
    });
    (publisher, subscribers)
}

fn tick(publisher: &mut FarPublisher, states: &[FarState]) -> Vec<(u64, FarEntry)> {
    publisher.begin();
    for &state in states {
        if publisher.is_due(state.net_id) {
            publisher.offer(state).unwrap();
        } else {
            publisher.keep(state.net_id);
        }
    }
    publisher.end();
    publisher.decisions().to_vec()
}

/// The decisions of enough ticks to include a matching.
fn quarter_second(publisher: &mut FarPublisher, states: &[FarState]) -> Vec<(u64, FarEntry)> {
    (0..8).flat_map(|_| tick(publisher, states)).collect()
}

fn flushed(publisher: &mut FarPublisher) -> Vec<(u64, Vec<u8>)> {
    let mut messages = Vec::new();
    publisher.flush(|mask, bytes| messages.push((mask, bytes.to_vec())));
    messages
}

#[test]
fn a_65th_subscriber_is_refused_until_a_bit_is_free() {
    let (mut publisher, subscribers) = watched_from([0.0; 64]);
    assert_eq!(tick(&mut publisher, &[titan(1, 0.0)]), [(u64::MAX, State(titan(1, 0.0)))]);
    let refusal = publisher.add_subscriber().unwrap_err().to_string();
    assert_eq!(refusal, "subscribers of one far publisher: 65 is over the limit of 64");
    publisher.remove_subscriber(subscribers[9]).unwrap();
    assert_eq!(publisher.add_subscriber().unwrap().bit(), 1 << 9);
}

#[test]
fn an_entity_is_due_when_new_when_its_period_has_passed_and_four_times_a_second() {
    let (mut publisher, _) = watched_from([0.0]);
    let is_due = |_: &u32| {
        publisher.begin();
        assert!(publisher.is_due(id(2)));
        let due = publisher.is_due(id(1));
        if due {
            publisher.offer(titan(1, 0.0)).unwrap()
        } else {
            publisher.keep(id(1))
        }
        publisher.end();
        due
    };
    assert_eq!((1..=40).filter(is_due).collect::<Vec<_>>(), [1, 8, 15, 23, 30, 31, 38]);
}

#[test]
fn holders_hear_of_an_entity_at_its_own_rate() {
    for (rate, expected) in [(0.1, 1), (1.0, 10), (10.0, 100), (30.0, 300)] {
        let ((mut publisher, _), mut state) = (watched_from([0.0]), titan(1, 0.0));
        state.rate = rate;
        assert_eq!((0..300).flat_map(|_| tick(&mut publisher, &[state])).count(), expected);
    }
}

#[test]
fn changed_foci_are_matched_on_the_next_tick_and_only_the_gainer_is_told() {
    let ((mut publisher, [near, far]), states) = (watched_from([0.0, 5000.0]), [titan(1, 0.0)]);
    assert_eq!(tick(&mut publisher, &states), [(near.bit(), State(states[0]))]);
    publisher.set_foci(far, &at(1000.0)).unwrap();
    assert_eq!(tick(&mut publisher, &states), [(far.bit(), State(states[0]))]);

    publisher.set_foci(far, &at(1000.0)).unwrap();
    publisher.begin();
    assert!(!publisher.is_due(id(1)), "the same foci again are no change");
}

#[test]
fn an_entity_is_gained_within_its_radius_and_lost_past_the_margin() {
    for (radius, exit) in [(1000.0, 1050.0), (100.0, 116.0)] {
        let (mut publisher, [gateway]) = watched_from([0.0]);
        let state = |x: f64| FarState::new(id(1), [x, 0.0, 0.0], radius);
        assert_eq!(quarter_second(&mut publisher, &[state(radius + 1.0)]), []);
        assert_eq!(quarter_second(&mut publisher, &[state(radius)]), [(gateway.bit(), State(state(radius)))]);
        assert_eq!(quarter_second(&mut publisher, &[state(exit)]), []);
        assert_eq!(quarter_second(&mut publisher, &[state(exit + 1.0)]), [(gateway.bit(), Gone(id(1)))]);
    }
}

#[test]
fn only_foci_of_the_entitys_own_scope_count() {
    let ((mut publisher, [outside, inside]), mut state) = (watched_from([0.0, 0.0]), titan(1, 0.0));
    publisher.set_foci(inside, &[FarFocus::cuboid(Scope(4), [5000.0; 3], [-5000.0; 3])]).unwrap();
    assert_eq!(tick(&mut publisher, &[state]), [(outside.bit(), State(state))]);
    state.scope = Scope(4);
    let decisions = quarter_second(&mut publisher, &[state]);
    assert_eq!(decisions, [(outside.bit(), Gone(id(1))), (inside.bit(), State(state))]);
}

#[test]
fn a_viewer_aboard_a_carrier_counts_at_its_absolute_position() {
    let mut server = Server::new(Config::default()).unwrap();
    let world = server.world_mut();
    let ship = world.spawn(Spawn::at([9000.0, 0.0, 0.0])).unwrap();
    let sailor = world.spawn(Spawn::at([1.0, 0.0, 0.0]).aboard(ship)).unwrap();
    let (mut publisher, [gateway]) = watched_from([world.world_pose(sailor).unwrap().position[0]]);
    let decisions = tick(&mut publisher, &[titan(1, 0.0), titan(2, 9500.0)]);
    assert_eq!(decisions, [(gateway.bit(), State(titan(2, 9500.0)))]);
}

#[test]
fn what_a_tick_does_not_mention_is_dropped_and_its_holders_get_gone() {
    let (mut publisher, [gateway]) = watched_from([0.0]);
    tick(&mut publisher, &[titan(1, 0.0), titan(2, 0.0), titan(3, 9000.0)]);
    assert_eq!(publisher.len(), 3);
    assert_eq!(tick(&mut publisher, &[titan(2, 0.0)]), [(gateway.bit(), Gone(id(1)))]);
    assert_eq!((publisher.len(), publisher.mask(id(1)), publisher.mask(id(2))), (1, 0, gateway.bit()));
}

#[test]
fn a_forgotten_entity_goes_silently_and_its_holders_are_reported() {
    let (mut publisher, [one, _, other]) = watched_from([0.0, 9000.0, 10.0]);
    tick(&mut publisher, &[titan(1, 0.0)]);
    assert_eq!(publisher.forget(id(1)), one.bit() | other.bit());
    assert_eq!(flushed(&mut publisher), []);
    assert_eq!(tick(&mut publisher, &[]), []);
    assert_eq!(publisher.forget(id(1)), 0);
}

#[test]
fn a_removed_subscribers_bit_is_cleared_everywhere() {
    let (mut publisher, [gone, stays]) = watched_from([0.0, 0.0]);
    tick(&mut publisher, &[titan(1, 0.0)]);
    publisher.remove_subscriber(gone).unwrap();
    assert_eq!((publisher.mask(id(1)), publisher.decisions()[0].0), (stays.bit(), stays.bit()));
    assert_eq!(publisher.set_foci(gone, &at(0.0)), Err(Error::StaleSubscriber(gone)));
    publisher.add_subscriber().unwrap();
    assert_eq!(quarter_second(&mut publisher, &[titan(1, 0.0)]), [], "the bit's next user has no foci");
}

#[test]
fn a_reset_drops_everything() {
    let (mut publisher, [first, _]) = watched_from([0.0, 0.0]);
    tick(&mut publisher, &[titan(1, 0.0)]);
    publisher.reset();
    assert!(publisher.is_empty() && publisher.decisions().is_empty());
    assert_eq!(publisher.add_subscriber(), Ok(first));
}

#[test]
fn a_flush_writes_one_message_for_each_mask_in_the_order_decided() {
    let (mut publisher, [west, east]) = watched_from([0.0, 1500.0]);
    let states = [titan(9, 0.0), titan(2, 750.0), titan(5, 0.0), titan(1, 750.0)];
    tick(&mut publisher, &states);
    let decode = |(mask, bytes): (u64, Vec<u8>)| (mask, FarEntry::decode(&bytes).unwrap());
    let messages: Vec<_> = flushed(&mut publisher).into_iter().map(decode).collect();
    let [a, b, c, d] = states.map(State);
    assert_eq!(messages, [(west.bit(), vec![a, c]), (west.bit() | east.bit(), vec![b, d])]);
    assert_eq!(flushed(&mut publisher), []);
}

#[test]
fn a_steady_tick_and_its_flush_allocate_nothing() {
    let (mut publisher, _) = watched_from([0.0, 1500.0]);
    let mut second = || {
        for _ in 0..31 {
            publisher.begin();
            (1..50).for_each(|number| publisher.offer(titan(number, number as f64 * 30.0)).unwrap());
            publisher.end();
            publisher.flush(|_, _| {});
        }
    };
    second();
    assert_eq!(allocation_counter::measure(second).count_total, 0);
}

#[test]
fn subscribers_that_apply_their_messages_hold_what_the_masks_say() {
    let (mut publisher, subscribers) = watched_from([0.0; 5]);
    let (mut random, mut held) = (fastrand::Rng::with_seed(3), [0_u64; 12]);
    for _ in 0..2000 {
        publisher.set_foci(subscribers[random.usize(..5)], &at(random.f64() * 3000.0)).unwrap();
        publisher.begin();
        for _ in 0..14 {
            let number = random.u64(1..12);
            if random.u8(..6) == 0 {
                held[number as usize] &= !publisher.forget(id(number));
            }
            publisher.offer(titan(number, random.f64() * 3000.0)).unwrap();
        }
        publisher.end();
        for (mask, bytes) in flushed(&mut publisher) {
            for entry in FarEntry::decode(&bytes).unwrap() {
                let held = &mut held[entry.net_id().get() as usize];
                *held = if matches!(entry, Gone(_)) { *held & !mask } else { *held | mask };
            }
        }
        (1..12).for_each(|number| assert_eq!(held[number as usize], publisher.mask(id(number))));
    }
}

#[test]
fn messages_round_trip_and_no_truncation_of_one_reads() {
    let (mut publisher, [gateway]) = watched_from([0.0]);
    publisher.set_foci(gateway, &[at(0.0)[0], FarFocus::point(Scope(u64::MAX), [0.0; 3])]).unwrap();
    tick(&mut publisher, &[titan(1, 0.0)]);
    let audiences = [Audience::Everyone, Audience::Cleared(u64::MAX), Audience::Party, Audience::Owner];
    let mut states = [2, 3, 4, u64::MAX].map(|number| titan(number, 0.25));
    states.iter_mut().zip(audiences).for_each(|(state, audience)| state.audience = audience);
    states[0].pose = Pose::at([1.0, 2.0, 3.0]).with_rotation(Rotation::from_quat([0.5; 4]));
    (states[1].owner, states[1].party, states[1].class) = (Some(PlayerId(0)), 77, ClassId(200));
    (states[2].scope, states[2].radius) = (Scope(u64::MAX), f64::INFINITY);
    let entries: Vec<_> = tick(&mut publisher, &states).into_iter().map(|(_, entry)| entry).collect();
    let (_, message) = flushed(&mut publisher).remove(0);

    assert_eq!((entries.len(), FarEntry::decode(&message)), (5, Ok(entries)));
    assert!((0..message.len()).all(|len| FarEntry::decode(&message[..len]).is_err()));
    assert!(FarEntry::decode(&[&message[..], &[0]].concat()).is_err());
    assert!(FarEntry::decode(&[0xff, 0xff, 0xff, 0xff, 0x7f]).is_err());
}

#[test]
fn a_senseless_offer_or_focus_is_refused() {
    let (mut publisher, [gateway]) = watched_from([0.0]);
    assert_eq!(publisher.offer(titan(1, 0.0)), Err(Error::OfferOutsideTick));
    assert!(publisher.set_foci(gateway, &at(f64::NAN)).is_err());
    publisher.begin();
    assert!(publisher.offer(titan(1, f64::NAN)).is_err());
    assert!(publisher.offer(FarState::new(id(1), [0.0; 3], 0.0)).is_err());
    assert!(publisher.is_empty());
}

#[test]
fn an_inherited_entity_stays_with_its_former_holders_within_the_exit_margin() {
    let (mut publisher, [within, beyond, _stranger]) = watched_from([1020.0, 1100.0, 1020.0]);
    publisher.begin();
    publisher.offer_inherited(titan(1, 0.0), within.bit() | beyond.bit()).unwrap();
    assert_eq!(publisher.decisions(), [(within.bit(), State(titan(1, 0.0)))]);
}
