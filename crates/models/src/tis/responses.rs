//! Which response model each object has.

use std::collections::BTreeMap;

use super::table;
use osiray_config::{ConfigError, Response, ResponseTable, TargetType, TisConfig};
use osiray_world::{NO_OBJECT, Object};

/// For radar. Judgement: published cross-sections disagree widely.
fn usual_rcs_dbsm(kind: TargetType) -> Option<f32> {
    use TargetType::*;
    Some(match kind {
        RailVehicle => 25.0,
        Truck | Tractor | Semitrailer | Bus | Building | Overhead => 20.0,
        Trailer => 15.0,
        Van => 13.0,
        Car | OtherVehicle | Wall | Reflector => 10.0,
        Motorcycle | Barrier | Sign => 5.0,
        Pole | Light => 3.0,
        Tree | Other => 0.0,
        Bicycle | Wheelchair => -2.0,
        Scooter => -4.0,
        Vegetation => -5.0,
        Pedestrian => -7.0,
        Delineator => -8.0,
        Animal | Kerb => -10.0,
        Pylon => -12.0,
        SpeedBump => -15.0,
        Ground | None => return Option::None,
    })
}

#[derive(Debug, Clone, Copy)]
pub enum ResponseModel {
    Uniform(f32),
    /// An index into the tables.
    Table(usize),
}

/// In each map, `None` is a model that was removed. Of two entries for the same objects, the later counts.
#[derive(Default)]
pub struct Responses {
    by_id: BTreeMap<u64, Option<ResponseModel>>,
    by_reference: BTreeMap<String, Option<ResponseModel>>,
    by_class: BTreeMap<TargetType, Option<ResponseModel>>,
    for_all: Option<Option<ResponseModel>>,
    has_defaults: bool,
    tables: Vec<ResponseTable>,
}

impl Responses {
    pub fn new(config: &TisConfig) -> Result<Self, ConfigError> {
        let for_all = (!config.response_model).then_some(Some(ResponseModel::Uniform(0.0)));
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

    fn load(&mut self, response: &Response, index: usize) -> Result<Option<ResponseModel>, ConfigError> {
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
                Some(ResponseModel::Table(self.tables.len() - 1))
            }
            None => response.rcs_dbsm.map(|rcs_dbsm| ResponseModel::Uniform(rcs_dbsm as f32)),
        })
    }

    /// The type and the model of an object, or of the ground.
    pub fn of(&self, object: Option<&Object>) -> (TargetType, Option<ResponseModel>) {
        let kind = object.map_or(TargetType::Ground, |object| object.class.into());
        let own = object
            .filter(|object| object.id != NO_OBJECT)
            .and_then(|object| self.by_id.get(&object.id).or_else(|| self.by_reference_to(&object.model_reference)));
        let stated = own.or(self.by_class.get(&kind)).or(self.for_all.as_ref().filter(|_| kind != TargetType::Ground));
        (
            kind,
            stated.copied().unwrap_or(usual_rcs_dbsm(kind).filter(|_| self.has_defaults).map(ResponseModel::Uniform)),
        )
    }

    /// By the whole reference, by its file name, or by that without its ending.
    fn by_reference_to(&self, reference: &str) -> Option<&Option<ResponseModel>> {
        if self.by_reference.is_empty() {
            return None;
        }
        let name = reference.rsplit(['/', '\\']).next()?;
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        [reference, name, stem].into_iter().find_map(|key| self.by_reference.get(key))
    }

    #[inline(always)]
    pub fn rcs_dbsm(&self, model: ResponseModel, alpha_deg: f32, beta_deg: f32) -> f32 {
        match model {
            ResponseModel::Uniform(rcs_dbsm) => rcs_dbsm,
            ResponseModel::Table(index) => {
                table::look_up(&self.tables[index], alpha_deg.into(), beta_deg.into()) as f32
            }
        }
    }
}
