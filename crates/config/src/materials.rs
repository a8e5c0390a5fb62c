//! How the built-in materials reflect. docs/surfaces.md says which values are fitted to real scans.

use super::{MaterialName, Reflectance, Texture};

const fn matt([diffuse, rough, retro]: [f64; 3], texture: Texture) -> Reflectance {
    Reflectance { diffuse, rough, retro, specular: 0.0, mirror: 0.0, transmittance: 0.0, texture }
}

/// The spreads are those of objects, patches and grains, and the heights those of patches and grains.
const fn texture(size_m: f64, spreads: [f64; 3], [relief_m, roughness_m]: [f64; 2]) -> Texture {
    let [object_spread, patch_spread, grain_spread] = spreads;
    Texture { size_m, object_spread, patch_spread, grain_spread, relief_m, roughness_m, ..Texture::EVEN }
}

impl Reflectance {
    /// That of a built-in material.
    pub const fn usual(name: MaterialName) -> Self {
        use MaterialName::*;
        match name {
            Asphalt => matt([0.02, 0.055, 0.0], texture(1.5, [0.0, 0.15, 0.15], [0.007, 0.0005])),
            Terrain => matt([0.08, 0.12, 0.0], texture(0.8, [0.0, 0.3, 0.3], [0.02, 0.012])),
            RoadPaint => matt([0.25, 0.25, 0.0], texture(1.5, [0.0, 0.2, 0.2], [0.007, 0.0005])),
            Concrete => matt([0.15, 0.08, 0.0], texture(1.5, [0.4, 0.15, 0.1], [0.004, 0.001])),
            Metal => Reflectance { specular: 0.1, ..matt([0.12, 0.02, 0.0], texture(0.3, [0.4, 0.4, 0.4], [0.0; 2])) },
            Plastic => matt([0.25, 0.02, 0.0], texture(0.3, [0.4, 0.2, 0.1], [0.0; 2])),
            Wood => matt([0.15, 0.1, 0.0], texture(0.3, [0.3, 0.2, 0.2], [0.005, 0.003])),
            Foliage => matt(
                [0.1, 0.12, 0.0],
                Texture { open_share: 0.15, dark_share: 0.02, ..texture(0.6, [0.2, 0.25, 0.4], [0.12, 0.05]) },
            ),
            CarPaint => {
                let texture =
                    Texture { dark_share: 0.1, glint: 0.7, ..texture(0.35, [1.15, 0.25, 0.1], [0.022, 0.002]) };
                Reflectance { specular: 0.03, mirror: 0.04, ..matt([0.085, 0.015, 0.0], texture) }
            }
            Glass => {
                let texture = Texture { glint: 0.5, ..texture(0.25, [0.2, 0.6, 0.3], [0.0; 2]) };
                Reflectance { mirror: 0.08, transmittance: 0.35, ..matt([0.004, 0.001, 0.0], texture) }
            }
            Rubber => matt([0.03, 0.015, 0.0], texture(0.3, [0.3, 0.3, 0.2], [0.02, 0.003])),
            Trim => {
                matt([0.04, 0.015, 0.0], Texture { dark_share: 0.1, ..texture(0.3, [0.2, 0.6, 0.3], [0.04, 0.005]) })
            }
            Cloth => {
                matt([0.17, 0.11, 0.0], Texture { dark_share: 0.07, ..texture(0.6, [0.35, 0.4, 0.3], [0.02, 0.002]) })
            }
            SignSheeting => matt([0.5, 0.0, 10.0], texture(0.3, [0.3, 0.2, 0.1], [0.0; 2])),
            NumberPlate => matt([0.3, 0.0, 2.0], texture(0.3, [0.8, 0.4, 0.6], [0.0; 2])),
            Lamp => {
                matt([0.06, 0.0, 0.05], Texture { dark_share: 0.1, ..texture(0.3, [0.5, 1.0, 0.8], [0.03, 0.005]) })
            }
        }
    }
}
