//! Non-interference for following and clips. A spectator follows the subject and is sent clips of it, in a game and in a
//! twin that lacks what the subject may never know, and the subject's own purses too. Its bytes must be the same.

use std::ops::Range;
use std::time::Duration;

use sightline::{Change, Client, Clip, Entity, Error, Reason};

use crate::network::{Network, Seat};
use crate::script::{Op, SUBJECT, Script};
use crate::seeds::Seeds;
use crate::stage::Stage;
use crate::weighed::Weighed;
use crate::{Outcome, secrets};

const SPECTATOR: Seat = 1;
const USUAL_SEEDS: Range<u64> = 0..30;
const CLIP_SECONDS: f64 = 1.0;
/// In ticks.
const CLIP_PERIOD: u64 = 47;

/// How many entities the spectator has held in all, and how many clips have reached it.
#[derive(Default)]
struct Shown {
    held: usize,
    clips: usize,
}

fn stage(script: &Script) -> Outcome<Stage<'_>> {
    let mut stage = Stage::new(&script.setup)?;
    stage.network.join(SPECTATOR, None, Weighed::new(Client::new))?;
    Ok(stage)
}

/// The subject may have reconnected and the server restarted, so this says everything again.
fn step(network: &mut Network, ticks: u64) -> Outcome {
    let [subject, spectator] = [SUBJECT, SPECTATOR].map(|seat| network.players[&seat].viewer);
    network.server.change(|server| {
        server.follow(spectator, subject)?;
        server.record(subject, CLIP_SECONDS)?;
        match ticks.is_multiple_of(CLIP_PERIOD).then(|| server.send_clip(spectator, subject, CLIP_SECONDS)) {
            Some(Err(Error::OverLimit { .. })) | None => Ok(()),
            Some(outcome) => outcome,
        }
    })?;
    network.step()
}

fn check_visible(network: &Network, entities: impl IntoIterator<Item = Entity>) -> Outcome {
    for entity in entities {
        let reason = network.server.explain(network.view(SUBJECT).id(), entity)?.reason;
        let is_hidden = matches!(
            reason,
            Reason::OtherScope { .. }
                | Reason::NotInAudience { .. }
                | Reason::DeniedByCallback
                | Reason::CarrierHidden { .. }
        );
        ensure!(!is_hidden, "it is shown {entity:?}, which the subject may not see: {reason:?}");
    }
    Ok(())
}

/// A client at the end of a clip.
fn play_out(clip: &Clip) -> Outcome<Client> {
    let mut client = Client::playing(clip)?;
    [0, 60].into_iter().for_each(|seconds| client.update(Duration::from_secs(seconds)));
    ensure!(client.clip_time_left() == Some(Duration::ZERO), "a clip doesn't end");
    Ok(client)
}

fn judge(network: &Network, ticks: u64, shown: &mut Shown) -> Outcome {
    let (view, world) = (network.view(SPECTATOR), network.world());
    shown.held += view.held_count();
    // Explaining takes a while, so the entities take turns.
    let all = view.held().chain(view.markers()).chain(view.figures());
    check_visible(network, all.skip(ticks as usize % 16).step_by(16).chain(view.entered().iter().copied()))?;
    for change in &network.players[&SPECTATOR].changes {
        if let Change::Clip(clip) = change {
            play_out(clip)?;
            shown.clips += 1;
        }
    }
    if ticks.is_multiple_of(CLIP_PERIOD) {
        let client = play_out(&network.server.cut_clip(network.view(SUBJECT).id(), CLIP_SECONDS)?)?;
        let net_ids = client.replicas().map(|it| it.net_id()).chain(client.markers().map(|it| it.net_id()));
        let entities =
            net_ids.map(|net_id| world.find(net_id).ok_or("a clip ends with an entity that is gone"));
        check_visible(network, entities.collect::<Result<Vec<_>, _>>()?)?;
    }
    Ok(())
}

fn play(script: &Script, shown: &mut Shown) -> Outcome {
    let (mut game, mut twin, mut ticks) = (stage(script)?, stage(script)?, 0);
    for op in script.steps() {
        let is_the_spectators = matches!(
            op,
            Op::Join(seat, _) | Op::Quit(seat) | Op::Viewer(seat, _) | Op::Client(seat, _) if seat != SUBJECT
        );
        if is_the_spectators || game.perform(&op).is_err() {
            continue;
        }
        secrets::in_spectators_twin(&op).map(|op| twin.perform(&op));
        if matches!(op, Op::Tick) {
            ticks += 1;
            step(&mut game.network, ticks)?;
            step(&mut twin.network, ticks)?;
            let (sent, twins) = (game.network.payloads(SPECTATOR), twin.network.payloads(SPECTATOR));
            ensure!(
                sent == twins,
                "tick {ticks}: secrets leave a trace: {sent:?} with them, and {twins:?} without"
            );
            judge(&game.network, ticks, shown).map_err(|complaint| format!("tick {ticks}: {complaint}"))?;
        }
    }
    Ok(())
}

#[test]
fn following_and_clips_show_no_trace_of_what_the_subject_may_not_see_or_keeps_private() {
    let seeds = Seeds::chosen_or(USUAL_SEEDS);
    let all = seeds.play(|seed, shown: &mut Shown| {
        if let Err(complaint) = play(&Script::random(seed, 1), shown) {
            seeds.stop();
            panic!("{complaint}\nrepeat it with SIGHTLINE_SEEDS={seed}");
        }
    });
    let (held, clips) = all.iter().fold((0, 0), |(held, clips), it| (held + it.held, clips + it.clips));
    println!("the spectator held {held} entities over all ticks, and got {clips} clips");
    assert!(!seeds.are_usual || (held > 10_000 && clips > 50), "the games are too thin");
}
