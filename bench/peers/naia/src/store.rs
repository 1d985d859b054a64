//! The cheapest world that naia can replicate: a vector with one component per entity.

use naia_shared::{
    ComponentFieldUpdate, ComponentKind, ComponentKinds, ComponentUpdate, EntityAndGlobalEntityConverter,
    GlobalWorldManagerType, LocalEntityAndGlobalEntityConverter, ReplicaDynMutWrapper, ReplicaDynRefWrapper,
    ReplicaMutWrapper, ReplicaRefWrapper, Replicate, ReplicatedComponent, SerdeErr, WorldMutType,
    WorldRefType,
};

struct Slot<P> {
    alive: bool,
    pose: Option<P>,
    touched: bool,
}

/// Entity ids are indices and are never reused.
pub struct Store<P> {
    slots: Vec<Slot<P>>,
    touched: Vec<u32>,
}

impl<P: Replicate> Store<P> {
    pub fn new() -> Self {
        Self { slots: Vec::new(), touched: Vec::new() }
    }

    fn pose(&self, entity: u32) -> Option<&P> {
        self.slots.get(entity as usize)?.pose.as_ref()
    }

    pub fn pose_mut(&mut self, entity: u32) -> Option<&mut P> {
        self.slots.get_mut(entity as usize)?.pose.as_mut()
    }

    pub fn poses(&self) -> impl Iterator<Item = &P> {
        self.slots.iter().filter_map(|slot| slot.pose.as_ref())
    }

    fn touch(&mut self, entity: u32) {
        if !std::mem::replace(&mut self.slots[entity as usize].touched, true) {
            self.touched.push(entity);
        }
    }

    /// The number of entities whose pose naia inserted or updated since the last call.
    pub fn take_applied(&mut self) -> u64 {
        let count = self.touched.len();
        for entity in self.touched.drain(..) {
            self.slots[entity as usize].touched = false;
        }
        count as u64
    }
}

impl<P: Replicate> WorldRefType<u32> for &mut Store<P> {
    fn has_entity(&self, entity: &u32) -> bool {
        self.slots.get(*entity as usize).is_some_and(|slot| slot.alive)
    }

    fn entities(&self) -> Vec<u32> {
        (0..self.slots.len() as u32).filter(|entity| self.has_entity(entity)).collect()
    }

    fn has_component<R: ReplicatedComponent>(&self, entity: &u32) -> bool {
        self.has_component_of_kind(entity, &ComponentKind::of::<R>())
    }

    fn has_component_of_kind(&self, entity: &u32, kind: &ComponentKind) -> bool {
        *kind == ComponentKind::of::<P>() && self.pose(*entity).is_some()
    }

    fn component<'a, R: ReplicatedComponent>(&'a self, _: &u32) -> Option<ReplicaRefWrapper<'a, R>> {
        unimplemented!("the harness reads poses directly")
    }

    fn component_of_kind<'a>(&'a self, entity: &u32, _: &ComponentKind) -> Option<ReplicaDynRefWrapper<'a>> {
        Some(ReplicaDynRefWrapper::new(self.pose(*entity)?.dyn_ref()))
    }
}

/// Declares trait methods that server-authoritative replication never calls.
macro_rules! unused {
    ($($name:ident($($argument:ty),*) $(-> $output:ty)?;)*) => {
        $(fn $name(&mut self, $(_: $argument),*) $(-> $output)? { unimplemented!(stringify!($name)) })*
    };
}

impl<P: Replicate> WorldMutType<u32> for &mut Store<P> {
    fn spawn_entity(&mut self) -> u32 {
        self.slots.push(Slot { alive: true, pose: None, touched: false });
        self.slots.len() as u32 - 1
    }

    fn despawn_entity(&mut self, entity: &u32) {
        let slot = &mut self.slots[*entity as usize];
        (slot.alive, slot.pose) = (false, None);
    }

    fn component_kinds(&mut self, entity: &u32) -> Vec<ComponentKind> {
        self.pose(*entity).map(Replicate::kind).into_iter().collect()
    }

    fn component_mut<'a, R: ReplicatedComponent>(&'a mut self, _: &u32) -> Option<ReplicaMutWrapper<'a, R>> {
        unimplemented!("the harness writes poses directly")
    }

    fn component_mut_of_kind<'a>(
        &'a mut self,
        entity: &u32,
        _: &ComponentKind,
    ) -> Option<ReplicaDynMutWrapper<'a>> {
        Some(ReplicaDynMutWrapper::new(self.pose_mut(*entity)?.dyn_mut()))
    }

    fn component_apply_update(
        &mut self,
        converter: &dyn LocalEntityAndGlobalEntityConverter,
        entity: &u32,
        _: &ComponentKind,
        update: ComponentUpdate,
    ) -> Result<(), SerdeErr> {
        if let Some(pose) = self.pose_mut(*entity) {
            pose.read_apply_update(converter, update)?;
            self.touch(*entity);
        }
        Ok(())
    }

    fn insert_component<R: ReplicatedComponent>(&mut self, entity: &u32, component: R) {
        self.insert_boxed_component(entity, Box::new(component));
    }

    fn insert_boxed_component(&mut self, entity: &u32, component: Box<dyn Replicate>) {
        self.slots[*entity as usize].pose = Some(*component.to_boxed_any().downcast().unwrap());
        self.touch(*entity);
    }

    fn remove_component<R: ReplicatedComponent>(&mut self, _: &u32) -> Option<R> {
        unimplemented!("the harness removes no components")
    }

    fn remove_component_of_kind(&mut self, entity: &u32, _: &ComponentKind) -> Option<Box<dyn Replicate>> {
        Some(Box::new(self.slots[*entity as usize].pose.take()?))
    }

    unused! {
        local_duplicate_entity(&u32) -> u32;
        local_duplicate_components(&u32, &u32);
        component_apply_field_update(&dyn LocalEntityAndGlobalEntityConverter, &u32, &ComponentKind,
            ComponentFieldUpdate) -> Result<(), SerdeErr>;
        mirror_entities(&u32, &u32);
        mirror_components(&u32, &u32, &ComponentKind);
        entity_publish(&ComponentKinds, &dyn EntityAndGlobalEntityConverter<u32>,
            &dyn GlobalWorldManagerType, &u32);
        component_publish(&ComponentKinds, &dyn EntityAndGlobalEntityConverter<u32>,
            &dyn GlobalWorldManagerType, &u32, &ComponentKind);
        entity_unpublish(&u32);
        component_unpublish(&u32, &ComponentKind);
        entity_enable_delegation(&ComponentKinds, &dyn EntityAndGlobalEntityConverter<u32>,
            &dyn GlobalWorldManagerType, &u32);
        component_enable_delegation(&ComponentKinds, &dyn EntityAndGlobalEntityConverter<u32>,
            &dyn GlobalWorldManagerType, &u32, &ComponentKind);
        entity_disable_delegation(&u32);
        component_disable_delegation(&u32, &ComponentKind);
    }
}
