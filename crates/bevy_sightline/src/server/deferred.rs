//! Calls to the engine that wait for the next write, when new entities have their handles.

use bevy_ecs::prelude::*;

use super::resource::Server;
use crate::fault::Fault;

type Outcome = Result<(), Fault>;

#[derive(Resource, Default)]
pub(super) struct CallQueue(Vec<Box<dyn FnOnce(&mut Server) -> Outcome + Send + Sync>>);

impl CallQueue {
    pub(super) fn push(&mut self, call: impl FnOnce(&mut Server) -> Outcome + Send + Sync + 'static) {
        self.0.push(Box::new(call));
    }
}

pub(super) fn run(mut calls: ResMut<CallQueue>, mut server: ResMut<Server>, mut out: MessageWriter<Fault>) {
    out.write_batch(calls.0.drain(..).filter_map(|call| call(&mut server).err()));
}
