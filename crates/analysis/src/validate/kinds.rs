//! What the class of a label is in OSI, and in osiray's world.

use super::LabelledBox;
use osiray_sensor::osi::osi3::moving_object::{Type as Mover, vehicle_classification::Type as Vehicle};
use osiray_sensor::osi::osi3::stationary_object::classification::Type as Fixture;
use osiray_sensor::osi::vehicle_class_by_size;
use osiray_world::Class;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Vehicle(Vehicle),
    Mover(Mover),
    Fixture(Fixture),
}

/// The first row with a word of the label applies. A vehicle of no stated type gets one by its size.
const KINDS: [(&[&str], Kind, Class); 16] = [
    (&["construction", "other", "misc"], Kind::Mover(Mover::Other), Class::Other),
    (&["pedestrian", "person", "human"], Kind::Mover(Mover::Pedestrian), Class::Pedestrian),
    (&["animal", "animals"], Kind::Mover(Mover::Animal), Class::Animal),
    (&["car", "suv"], Kind::Vehicle(Vehicle::Car), Class::Car),
    (&["van"], Kind::Vehicle(Vehicle::Van), Class::Van),
    (&["pickup"], Kind::Vehicle(Vehicle::Car), Class::Car),
    (&["truck", "lorry"], Kind::Vehicle(Vehicle::HeavyTruck), Class::Truck),
    (&["bus"], Kind::Vehicle(Vehicle::Bus), Class::Bus),
    (&["tram", "train"], Kind::Vehicle(Vehicle::Tram), Class::RailVehicle),
    (&["trailer"], Kind::Vehicle(Vehicle::Trailer), Class::Trailer),
    (&["motorcycle", "motorcyclist", "motorbike"], Kind::Vehicle(Vehicle::Motorcycle), Class::Motorcycle),
    (&["bicycle", "cyclist", "bicyclist"], Kind::Vehicle(Vehicle::Bicycle), Class::Bicycle),
    (&["vehicle"], Kind::Vehicle(Vehicle::Unknown), Class::OtherVehicle),
    (&["cone", "cones", "trafficcone"], Kind::Fixture(Fixture::Pylon), Class::Pylon),
    (&["pole"], Kind::Fixture(Fixture::Pole), Class::Pole),
    (&["tree"], Kind::Fixture(Fixture::Tree), Class::Tree),
];

pub fn kind_of(labelled: &LabelledBox) -> (Kind, Class) {
    let words = labelled.class.split(|letter: char| !letter.is_alphabetic());
    let words: Vec<String> = words.map(str::to_lowercase).collect();
    match KINDS.iter().find(|(names, ..)| words.iter().any(|word| names.contains(&word.as_str()))) {
        Some(&(_, kind @ Kind::Vehicle(Vehicle::Unknown), _)) => (kind, vehicle_class_by_size(labelled.size_m)),
        Some(&(_, kind, class)) => (kind, class),
        None => (Kind::Mover(Mover::Other), Class::Other),
    }
}
