//! Whose beams are simulated: the sensor's, or those measured in the scans.

use osiray::SensorConfig;
use osiray::config::ScanConfig;
use osiray::files::clouds::LoadedCloud;
use osiray_analysis::validate::{GivenBeams, Layout, MeasuredBeams, Unmeasured, stored_step_m};

use crate::failure::{Outcome, tell};

#[derive(Default)]
pub struct Beams {
    /// Of the real scans.
    pub layout: Option<Layout>,
    /// The sensor's `scan` section with the measured beams.
    pub measured: Option<ScanConfig>,
}

/// Gives `config` the measured beams if its own do not match, and the recording's precision, unless the user wants its own `kept`.
pub fn settle<'a>(
    config: &mut SensorConfig,
    clouds: impl Iterator<Item = &'a LoadedCloud> + Clone,
    is_kept: bool,
) -> Outcome<Beams> {
    if config.tis.is_some() {
        return Ok(Beams::default());
    }
    let step_m = &mut config.lidar.quantisation.position_m;
    if let Some(stored_m) = stored_step_m(clouds.clone()).filter(|_| *step_m == 0.0 && !is_kept) {
        tell(
            "note",
            &format!("the real points are stored in steps of {stored_m} m, so the simulated ones are rounded alike"),
        );
        *step_m = stored_m;
    }
    let measured = match MeasuredBeams::of(clouds) {
        Ok(measured) => measured,
        Err(Unmeasured::NoRings) => return Ok(Beams::default()),
        Err(Unmeasured::Unusable(cause)) => {
            tell("warning", &format!("the scan's beams cannot be measured, so the sensor's are used: {cause}"));
            return Ok(Beams::default());
        }
    };
    let given = GivenBeams::of(&config.scan)?;
    let Some(verdict) = given.compare(&measured) else { return Ok(Beams::default()) };
    let settings = measured.settings(&config.scan, &given, &verdict)?;
    if !verdict.differences.is_empty() {
        let outcome = match is_kept {
            true => "Its own beams are used",
            false => "The measured beams are used; --keep-beams keeps the sensor's",
        };
        tell("warning", &format!("the sensor does not match the scan: {}. {outcome}", verdict.differences.join("; ")));
        if !is_kept {
            config.scan = settings.clone();
        }
    }
    if !is_kept && !verdict.has_given_rings() && measured.skipped_rings() > 0 {
        let skipped = measured.skipped_rings();
        tell(
            "warning",
            &format!("the measured beams lack the ring numbers that have too few points: {skipped} in all"),
        );
    }
    Ok(Beams { layout: Some(given.layout_of(&measured, &verdict)), measured: Some(settings).filter(|_| !is_kept) })
}
