//! What surfaces are made of. How each reflects is up to the sensor.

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
}
