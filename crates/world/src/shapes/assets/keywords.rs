//! Guesses a material from its name.

use crate::Material;

/// The first row with a word of the name counts, so "window trim" is plastic and "light grey metal" is metal. A
/// "road line" is asphalt, since such materials are mostly a texture of the whole road.
const KEYWORDS: [(&str, Material); 18] = [
    ("license licence numberplate licenseplate", Material::NumberPlate),
    ("marking roadmark roadmarking roadpaint lanemarking lanepaint", Material::RoadPaint),
    ("retroreflective retroreflector reflector sheeting", Material::SignSheeting),
    ("lens headlight taillight headlamp taillamp indicator", Material::Lamp),
    ("plastic trim bumper grille pvc", Material::Plastic),
    ("glass window windscreen windshield glazing", Material::Glass),
    ("metal steel iron aluminum aluminium chrome mirror rim pole post guardrail", Material::Metal),
    ("rubber tire tyre wheel", Material::Rubber),
    ("asphalt tarmac road crosswalk", Material::Asphalt),
    ("concrete cement stone rock brick plaster curb kerb sidewalk pavement wall building", Material::Concrete),
    ("wood wooden timber bark trunk", Material::Wood),
    ("foliage leaf leaves tree bush hedge branch branches vegetation", Material::Foliage),
    ("terrain grass soil dirt mud gravel ground", Material::Terrain),
    ("cloth fabric tissue textile leather skin hair fur shirt pants interior seat", Material::Cloth),
    ("paint carpaint lacquer", Material::CarPaint),
    ("sign", Material::SignSheeting),
    ("plate", Material::NumberPlate),
    ("lamp light", Material::Lamp),
];

pub fn material(name: &str) -> Option<Material> {
    let words = words(name);
    // Neighbours also count as one word, so that "Road_Paint" is "roadpaint".
    let joined: Vec<String> = words.windows(2).map(|pair| pair.concat()).collect();
    let is_colour = words.windows(2).any(|pair| pair[0] == "light" && COLOURS.contains(&&pair[1][..]));
    let has = |keyword: &str| {
        let is_keyword = |word: &String| word == keyword || word.strip_suffix('s') == Some(keyword);
        words.iter().chain(&joined).any(is_keyword) && !(is_colour && keyword == "light")
    };
    KEYWORDS.into_iter().find(|(keywords, _)| keywords.split(' ').any(has)).map(|(_, material)| material)
}

const COLOURS: [&str; 5] = ["gray", "grey", "blue", "brown", "beige"];

/// In lower case, split at every other sign than a letter and where a capital follows a small letter.
pub fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let is_one_word =
        |a: &char, b: &char| a.is_alphabetic() && b.is_alphabetic() && !(a.is_lowercase() && b.is_uppercase());
    let words = letters.chunk_by(is_one_word).filter(|word| word[0].is_alphabetic());
    words.map(|word| String::from_iter(word).to_lowercase()).collect()
}
