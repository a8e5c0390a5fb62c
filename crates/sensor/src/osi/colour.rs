//! How bright an object's colour makes it to a lidar.

use super::osi3::ColorDescription;

/// The reflectivities of black and of white paint.
const BLACK: f64 = 0.03;
const WHITE: f64 = 0.8;
/// Turns a colour as screens show it into a share of light.
const GAMMA: f64 = 2.2;

/// A stated infrared value is taken as it is. Otherwise the brightest channel counts, since coloured pigments reflect
/// near infrared about as well as their own colour. `None` if there is no value from 0 to 1.
pub(super) fn reflectivity(colour: ColorDescription) -> Option<f32> {
    let is_share = |value: &f64| (0.0..=1.0).contains(value);
    let brightest = [
        colour.rgb.and_then(|rgb| [rgb.red, rgb.green, rgb.blue].into_iter().flatten().reduce(f64::max)),
        colour.grey.and_then(|grey| grey.grey),
        colour.hsv.and_then(|hsv| hsv.value),
        colour
            .cmyk
            .filter(|ink| *ink != Default::default())
            .map(|ink| (1.0 - ink.key()) * (1.0 - ink.cyan().min(ink.magenta()).min(ink.yellow()))),
    ];
    let light = brightest.into_iter().flatten().find(is_share).map(|value| libm::pow(value, GAMMA));
    let light = light.or(colour.luv.and_then(|luv| luv.luminance).filter(is_share));
    let infrared = colour.rgbir.and_then(|rgbir| rgbir.infrared).filter(is_share);
    infrared.or(light.map(|light| BLACK + (WHITE - BLACK) * light)).map(|reflectivity| reflectivity as f32)
}
