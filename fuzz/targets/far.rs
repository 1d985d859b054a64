//! One message of a far publisher. Whatever decodes, a publisher takes in and passes on unchanged.

#![no_main]

use sightline::{
    Audience, Config, FarEntry, FarFocus, FarPublisher, FarState, NetId, PlayerId, Pose, Rotation,
};
use sightline_fuzz::{assert_drawable, sow};

libfuzzer_sys::fuzz_target!(init: sow(seeds), |input: &[u8]| {
    for entry in FarEntry::decode(input).unwrap_or_default() {
        let FarEntry::State(state) = entry else { continue };
        assert_drawable(state.pose);
        let [news, gone] = &publish(state)[..] else { panic!("{state:?} did not come and go") };
        let [FarEntry::State(copy)] = FarEntry::decode(news).unwrap()[..] else { panic!("{news:?}") };
        assert_eq!(FarEntry::decode(gone).unwrap(), [FarEntry::Gone(state.net_id)]);

        // A quaternion is normalised again, and a radius from the unlimited one up is infinite.
        let mut expected = state;
        expected.pose.rotation = copy.pose.rotation;
        assert_eq!(copy, expected);
    }
});

/// What a subscriber beside an entity is sent when that is offered once.
fn publish(state: FarState) -> Vec<Vec<u8>> {
    let (mut publisher, mut messages) = (FarPublisher::new(&Config::default()).unwrap(), Vec::new());
    let subscriber = publisher.add_subscriber().unwrap();
    publisher.set_foci(subscriber, &[FarFocus::point(state.scope, state.pose.position)]).unwrap();
    for offer in [Some(state), None] {
        publisher.begin();
        offer.into_iter().for_each(|state| publisher.offer(state).unwrap());
        publisher.end();
        publisher.flush(|_, message| messages.push(message.to_vec()));
    }
    messages
}

fn seeds() -> Vec<Vec<u8>> {
    let plain = FarState::new(NetId::new(7).unwrap(), Pose::at([100.0, 2.0, -300.0]), 2000.0);
    let mut rich = plain;
    rich.pose.rotation = Rotation::from_quat([0.3, 0.1, -0.2, 1.0]);
    (rich.audience, rich.owner, rich.radius) = (Audience::Cleared(6), Some(PlayerId(9)), f64::INFINITY);
    [plain, rich].into_iter().flat_map(publish).collect()
}
