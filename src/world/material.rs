//! What surfaces are made of. How each reflects is up to the sensor.

use std::sync::Arc;

use crate::config::MaterialName;

#[derive(Debug, Clone, PartialEq)]
pub enum Material {
    Asphalt,
    /// Grass and soil beside the road.
    Terrain,
    RoadPaint,
    /// Also stone, brick and plaster.
    Concrete,
    Metal,
    Plastic,
    Wood,
    Foliage,
    CarPaint,
    Glass,
    Rubber,
    /// Also skin and fur.
    Cloth,
    /// The sheeting of traffic signs and delineators.
    SignSheeting,
    NumberPlate,
    /// The lens and reflector of a lamp.
    Lamp,
    /// From an asset's own tables.
    Measured(Arc<Measured>),
}

impl Material {
    /// A measured material goes by the name of its fallback.
    #[inline]
    pub fn name(&self) -> MaterialName {
        match self {
            Self::Asphalt => MaterialName::Asphalt,
            Self::Terrain => MaterialName::Terrain,
            Self::RoadPaint => MaterialName::RoadPaint,
            Self::Concrete => MaterialName::Concrete,
            Self::Metal => MaterialName::Metal,
            Self::Plastic => MaterialName::Plastic,
            Self::Wood => MaterialName::Wood,
            Self::Foliage => MaterialName::Foliage,
            Self::CarPaint => MaterialName::CarPaint,
            Self::Glass => MaterialName::Glass,
            Self::Rubber => MaterialName::Rubber,
            Self::Cloth => MaterialName::Cloth,
            Self::SignSheeting => MaterialName::SignSheeting,
            Self::NumberPlate => MaterialName::NumberPlate,
            Self::Lamp => MaterialName::Lamp,
            Self::Measured(measured) => measured.fallback.name(),
        }
    }
}

impl From<MaterialName> for Material {
    fn from(name: MaterialName) -> Self {
        match name {
            MaterialName::Asphalt => Self::Asphalt,
            MaterialName::Terrain => Self::Terrain,
            MaterialName::RoadPaint => Self::RoadPaint,
            MaterialName::Concrete => Self::Concrete,
            MaterialName::Metal => Self::Metal,
            MaterialName::Plastic => Self::Plastic,
            MaterialName::Wood => Self::Wood,
            MaterialName::Foliage => Self::Foliage,
            MaterialName::CarPaint => Self::CarPaint,
            MaterialName::Glass => Self::Glass,
            MaterialName::Rubber => Self::Rubber,
            MaterialName::Cloth => Self::Cloth,
            MaterialName::SignSheeting => Self::SignSheeting,
            MaterialName::NumberPlate => Self::NumberPlate,
            MaterialName::Lamp => Self::Lamp,
        }
    }
}

/// A material whose backscatter has been measured.
#[derive(Debug, Clone, PartialEq)]
pub struct Measured {
    /// Stands in where the tables say nothing. Never itself measured.
    pub fallback: Material,
    pub tables: Vec<Backscatter>,
}

/// What a surface sends back along the beam at one wavelength.
#[derive(Debug, Clone, PartialEq)]
pub struct Backscatter {
    pub wavelength_m: f64,
    /// In rising order: the incidence from the normal in radians, and pi times the BRDF, which for a diffuse surface
    /// is its reflectivity.
    pub by_incidence: Vec<[f64; 2]>,
}
