//! How the air weakens a beam.

/// Turns a natural logarithm of a ratio of powers into decibels.
pub const DB_PER_LN: f64 = 10.0 / std::f64::consts::LN_10;

/// The extinction, for one way, of a loss in dB/km.
pub fn extinction_per_m(loss_db_km: f64) -> f64 {
    loss_db_km / DB_PER_LN / 1000.0
}

/// The fit that is commonly credited to Carbonneau and Wisely, "Opportunities and challenges for optical wireless" (1998).
pub fn rain_extinction_per_m(rain_mm_h: f64) -> f64 {
    extinction_per_m(1.076 * libm::pow(rain_mm_h, 0.67))
}

/// For dry snow, by Recommendation ITU-R P.1817-1, "Propagation data required for the design of terrestrial free-space
/// optical links" (2012). Its term in the wavelength is under 2 % and is taken at 905 nm.
pub fn snow_extinction_per_m(snow_mm_h: f64) -> f64 {
    extinction_per_m(5.55 * libm::pow(snow_mm_h, 1.38))
}

/// 5 % of green light is left at the visibility. The exponent that carries that to other wavelengths is from Kim,
/// McArthur and Korevaar, "Comparison of laser beam propagation at 785 nm and 1550 nm in fog and haze for optical
/// wireless communications" (2001).
pub fn fog_extinction_per_m(visibility_m: f64, wavelength_nm: f64) -> f64 {
    let exponent = match visibility_m / 1000.0 {
        ..0.5 => 0.0,
        visibility_km @ ..1.0 => visibility_km - 0.5,
        visibility_km @ ..6.0 => 0.16 * visibility_km + 0.34,
        ..=50.0 => 1.3,
        _ => 1.6,
    };
    libm::log(20.0) / visibility_m * libm::pow(wavelength_nm / 550.0, -exponent)
}
