//! The SensorView that a SensorData may carry, which is how a model passes its input on.

use prost::{DecodeError, Message};

use super::Step;
use super::outlines::Stamped;
use osiray_sensor::osi::for_each_field;

const SENSOR_VIEW_TAG: u32 = 8;

#[derive(Clone, PartialEq, Message)]
struct CarriedView {
    #[prost(message, optional, tag = "7")]
    global_ground_truth: Option<()>,
}

/// Of the views of a fused sensor, the first that has a ground truth.
pub fn view_in(sensor_data: &[u8]) -> Result<Option<&[u8]>, DecodeError> {
    let mut found = None;
    for_each_field(sensor_data, |field| {
        if let (SENSOR_VIEW_TAG, Some(view), None) = (field.tag, field.payload, found) {
            found = CarriedView::decode(view)?.global_ground_truth.map(|()| view);
        }
        Ok(())
    })?;
    Ok(found)
}

/// Puts its view in the place of a SensorData. A view that has no time takes that of the SensorData.
pub(super) fn unwrapped(step: Step) -> Step {
    let Step::Frame(data, stated_ns) = step else { return step };
    match view_in(&data) {
        Ok(Some(view)) => Step::Frame(view.into(), Stamped::time_ns(&data).or(stated_ns)),
        Ok(None) => Step::Waiting,
        Err(error) => Step::Lost(format!("a frame is not a valid SensorData: {error}")),
    }
}
