//! Takes away the parts of faces that a texture makes transparent, such as the air around a leaf on its card.

use std::{borrow::Cow, collections::BTreeMap};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Document, Fault, Material, item};
use crate::shapes::assets::model::{Face, Model};
use crate::shapes::assets::texture::{MAX_SPLITS, MAX_TEXTURES, Texture};

/// Cards are quartered only so often that they make no more triangles than this.
const MAX_CUTOUT_PIECES: usize = 1 << 19;
/// What is blended in more strongly than this may be glass, and stays.
const BLEND_CUTOFF: f64 = 0.05;
/// A material that is no more opaque than this is a pane.
const PANE_OPACITY: f64 = 0.8;

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Colour {
    base_color_texture: Option<TextureUse>,
    base_color_factor: Option<[f64; 4]>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Extensions {
    #[serde(rename = "KHR_materials_transmission")]
    transmission: Transmission,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Transmission {
    transmission_factor: f64,
}

impl Material {
    /// Whether a good share of light passes through all of it.
    pub fn is_transparent(&self) -> bool {
        let alpha = self.pbr_metallic_roughness.base_color_factor.filter(|_| self.alpha_mode == "BLEND");
        let opacity = alpha.map_or(1.0, |[.., alpha]| alpha) * (1.0 - self.extensions.transmission.transmission_factor);
        opacity <= PANE_OPACITY
    }
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct TextureUse {
    index: usize,
    tex_coord: usize,
    extensions: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize)]
pub struct TextureSource {
    source: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub uri: Option<String>,
    pub buffer_view: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cutout {
    pub image: usize,
    least_alpha: u8,
    /// A mask is there to cut holes, while most blended surfaces have none.
    is_mask: bool,
}

impl Document {
    pub fn cutout(&self, material: &Material) -> Option<Cutout> {
        let is_mask = material.alpha_mode == "MASK";
        let cutoff = if is_mask { material.alpha_cutoff.unwrap_or(0.5) } else { BLEND_CUTOFF };
        let texture = material.pbr_metallic_roughness.base_color_texture.as_ref()?;
        // Faces carry the first set of texture coordinates alone, as it is.
        let is_plain = texture.tex_coord == 0 && texture.extensions.is_empty();
        let image = self.textures.get(texture.index)?.source?;
        let cutout = Cutout { image, least_alpha: (255.0 * cutoff).ceil() as u8, is_mask };
        (is_plain && (is_mask || material.alpha_mode == "BLEND")).then_some(cutout)
    }

    /// The first surfaces of `model` are the document's materials.
    pub fn cut_out<'a>(
        &self,
        model: &mut Model,
        read: impl Fn(&Image) -> Result<Cow<'a, [u8]>, Fault>,
    ) -> Result<(), Fault> {
        let cutouts: Vec<_> = self.materials.iter().map(|material| self.cutout(material)).collect();
        let cutout_of = |face: &Face| cutouts.get(face.surface)?.filter(|_| face.texture_at != [[0.0; 2]; 3]);
        let mut cards = BTreeMap::<Cutout, Vec<Face>>::new();
        model.faces.retain(|face| cutout_of(face).map(|cutout| cards.entry(cutout).or_default().push(*face)).is_none());
        let count: usize = cards.values().map(Vec::len).sum();
        let splits = (0..=MAX_SPLITS).rfind(|splits| count << (2 * splits) <= MAX_CUTOUT_PIECES).unwrap_or(0);

        for (number, (cutout, faces)) in cards.into_iter().enumerate() {
            let texture = match number < MAX_TEXTURES {
                true => {
                    item(&self.images, cutout.image, "image").and_then(&read).and_then(|file| Texture::decode(&file))
                }
                false => Err(format!("it has over {MAX_TEXTURES} such images")),
            };
            match texture {
                Ok(texture) => {
                    let is_solid = |[.., alpha]: [u8; 4]| alpha >= cutout.least_alpha;
                    let pieces = faces.into_iter().flat_map(|face| texture.split(face, splits, is_solid));
                    pieces.filter(|piece| piece.1).try_for_each(|piece| model.push(piece.0))?;
                }
                Err(fault) => {
                    let flaw =
                        format!("surfaces that image {} should cut holes into stay whole: {fault}", cutout.image);
                    model.flaw = model.flaw.take().or(cutout.is_mask.then_some(flaw));
                    model.faces.extend(faces);
                }
            }
        }
        Ok(())
    }
}
