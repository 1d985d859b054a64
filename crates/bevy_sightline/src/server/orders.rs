//! Calls to the engine that wait for the next write, when new entities have their handles.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

use super::{Server, Stage};
use crate::Fault;

type Order = Box<dyn FnOnce(&mut Server) -> Result<(), Fault> + Send + Sync>;

#[derive(Resource, Default)]
pub(super) struct Orders(Vec<Order>);

impl Orders {
    pub(super) fn push(
        &mut self,
        order: impl FnOnce(&mut Server) -> Result<(), Fault> + Send + Sync + 'static,
    ) {
        self.0.push(Box::new(order));
    }
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Orders>().add_systems(FixedLast, carry_out.in_set(Stage::Orders));
}

fn carry_out(mut orders: ResMut<Orders>, mut server: ResMut<Server>, mut faults: MessageWriter<Fault>) {
    faults.write_batch(orders.0.drain(..).filter_map(|order| order(&mut server).err()));
}
