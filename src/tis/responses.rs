//! Which response model each object has.

use std::collections::BTreeMap;

use super::table;
use crate::config::{ConfigError, Response, ResponseTable, TargetType, TisConfig};
use crate::world::{Class, NO_OBJECT, Object};

macro_rules! classes {
    ($($class:ident $rcs_dbsm:literal),*) => {
        /// A class's type, and its default cross-section for radar.
        fn of_class(class: Class) -> (TargetType, Option<f32>) {
            match class {
                $(Class::$class => (TargetType::$class, Some($rcs_dbsm)),)*
                Class::Marking => (TargetType::Ground, None),
            }
        }
    };
}

// Judgement: published cross-sections disagree widely.
classes! {
    Car 10.0, Van 13.0, Truck 20.0, Tractor 20.0, Trailer 15.0, Semitrailer 20.0, Bus 20.0, RailVehicle 25.0,
    Motorcycle 5.0, Bicycle -2.0, Scooter -4.0, Wheelchair -2.0, OtherVehicle 10.0, Pedestrian -7.0, Animal -10.0,
    Tree 0.0, Vegetation -5.0, Pole 3.0, Pylon -12.0, Delineator -8.0, Barrier 5.0, Wall 10.0, Building 20.0,
    Overhead 20.0, Kerb -10.0, SpeedBump -15.0, Reflector 10.0, Sign 5.0, Light 3.0, Other 0.0
}

#[derive(Debug, Clone, Copy)]
pub enum Model {
    Uniform(f32),
    /// An index into the tables.
    Table(usize),
}

/// In each map, `None` is a model that was removed. Of two entries for the same objects, the later counts.
#[derive(Default)]
pub struct Responses {
    by_id: BTreeMap<u64, Option<Model>>,
    by_reference: BTreeMap<String, Option<Model>>,
    by_class: BTreeMap<TargetType, Option<Model>>,
    for_all: Option<Option<Model>>,
    has_defaults: bool,
    tables: Vec<ResponseTable>,
}

impl Responses {
    pub fn new(config: &TisConfig) -> Result<Self, ConfigError> {
        let for_all = (!config.response_model).then_some(Some(Model::Uniform(0.0)));
        let mut responses = Self { for_all, has_defaults: config.is_technology("radar"), ..Self::default() };
        for (index, response) in config.responses.iter().enumerate() {
            // Those of other technologies are read too, so that a broken file never lies in wait.
            let model = responses.load(response, index)?;
            if !config.uses(response) {
                continue;
            }
            match response {
                Response { id: Some(id), .. } => responses.by_id.insert(*id, model),
                Response { model_reference: Some(name), .. } => responses.by_reference.insert(name.clone(), model),
                Response { class: Some(class), .. } => responses.by_class.insert(*class, model),
                _ => responses.for_all.replace(model),
            };
        }
        Ok(responses)
    }

    fn load(&mut self, response: &Response, index: usize) -> Result<Option<Model>, ConfigError> {
        let from_file = response.file.as_ref().map(|path| {
            table::read(path).map_err(|reason| {
                ConfigError::setting(
                    format!("tis.responses[{index}].file"),
                    format_args!("{}: {reason}", path.display()),
                )
            })
        });
        Ok(match from_file.transpose()?.or_else(|| response.table.clone()) {
            Some(table) => {
                self.tables.push(table);
                Some(Model::Table(self.tables.len() - 1))
            }
            None => response.rcs_dbsm.map(|rcs_dbsm| Model::Uniform(rcs_dbsm as f32)),
        })
    }

    /// The type and the model of an object, or of the ground.
    pub fn of(&self, object: Option<&Object>) -> (TargetType, Option<Model>) {
        let (kind, default_dbsm) = of_class(object.map_or(Class::Marking, |object| object.class));
        let own = object
            .filter(|object| object.id != NO_OBJECT)
            .and_then(|object| self.by_id.get(&object.id).or_else(|| self.by_reference_to(&object.model_reference)));
        let stated = own.or(self.by_class.get(&kind)).or(self.for_all.as_ref().filter(|_| kind != TargetType::Ground));
        (kind, stated.copied().unwrap_or(default_dbsm.filter(|_| self.has_defaults).map(Model::Uniform)))
    }

    /// By the whole reference, by its file name, or by that without its ending.
    fn by_reference_to(&self, reference: &str) -> Option<&Option<Model>> {
        if self.by_reference.is_empty() {
            return None;
        }
        let name = reference.rsplit(['/', '\\']).next()?;
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        [reference, name, stem].into_iter().find_map(|key| self.by_reference.get(key))
    }

    #[inline(always)]
    pub fn rcs_dbsm(&self, model: Model, alpha_deg: f32, beta_deg: f32) -> f32 {
        match model {
            Model::Uniform(rcs_dbsm) => rcs_dbsm,
            Model::Table(index) => table::look_up(&self.tables[index], alpha_deg.into(), beta_deg.into()) as f32,
        }
    }
}
