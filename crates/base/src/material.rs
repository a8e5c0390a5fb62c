//! What surfaces are made of. How each reflects is up to the sensor.

use std::sync::Arc;

/// Makes [`MaterialName`] and [`Material`] from one list.
macro_rules! materials {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// A built-in material, as sensor files name it.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(rename_all = "kebab-case")]
        pub enum MaterialName {
            $($name,)*
        }

        impl MaterialName {
            /// How many there are.
            pub const COUNT: usize = [$(Self::$name),*].len();
            /// Each at the index of its number.
            pub const ALL: [Self; Self::COUNT] = [$(Self::$name),*];
        }

        /// What a triangle is made of: a built-in material, or one that an asset brings.
        #[derive(Debug, Clone, PartialEq)]
        pub enum Material {
            $($(#[$doc])* $name,)*
            /// From an asset's own tables.
            Measured(Arc<Measured>),
        }

        impl Material {
            /// A measured material goes by the name of its fallback.
            #[inline]
            pub fn name(&self) -> MaterialName {
                match self {
                    $(Self::$name => MaterialName::$name,)*
                    Self::Measured(measured) => measured.fallback.name(),
                }
            }
        }

        impl From<MaterialName> for Material {
            fn from(name: MaterialName) -> Self {
                match name {
                    $(MaterialName::$name => Self::$name,)*
                }
            }
        }
    };
}

materials! {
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
    /// The dark plastic and fabric of a vehicle: its grille, its underside and its cabin.
    Trim,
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
