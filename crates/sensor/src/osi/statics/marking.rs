//! What an OSI road marking shows.

use prost::{DecodeError, Message};

use osiray_world::Figure;

/// RoadMarking, with its classification alone.
#[derive(Message)]
struct Marking {
    #[prost(message, optional, tag = "3")]
    classification: Option<Classification>,
}

/// The enumerations stay numbers: that of signs has hundreds of values, and few of them matter here.
#[derive(Message)]
struct Classification {
    #[prost(int32, tag = "1")]
    r#type: i32,
    #[prost(int32, tag = "2")]
    traffic_main_sign_type: i32,
}

const TEXTUAL_TRAFFIC_SIGN: i32 = 4;
const GENERIC_SYMBOL: i32 = 5;
const GENERIC_TEXT: i32 = 7;
const ZEBRA_CROSSING: i32 = 87;
/// The signs `PRESCRIBED_...` that point to the left, ahead and to the right.
const ARROWS: [&[i32]; 3] = [&[20, 23, 25, 27, 28, 49], &[22, 25, 26, 28], &[21, 24, 26, 27, 28, 50]];

pub fn figure(road_marking: &[u8]) -> Result<Figure, DecodeError> {
    let Classification { r#type, traffic_main_sign_type: sign } =
        Marking::decode(road_marking)?.classification.unwrap_or_default();
    let [left, ahead, right] = ARROWS.map(|signs| signs.contains(&sign));
    Ok(match (r#type, sign) {
        (TEXTUAL_TRAFFIC_SIGN | GENERIC_TEXT, _) => Figure::Lettering,
        (_, ZEBRA_CROSSING) => Figure::Crossing,
        _ if left || ahead || right => Figure::Arrow { left, ahead, right },
        (GENERIC_SYMBOL, _) => Figure::Lettering,
        _ => Figure::Solid,
    })
}
