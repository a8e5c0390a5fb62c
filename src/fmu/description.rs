//! `modelDescription.xml`, from the table of variables.

use std::io;

use quick_xml::events::{BytesDecl, Event};

use super::logger::{ERROR_CATEGORY, WARNING_CATEGORY};
use super::variables::{Key, Port, SlotField, Use, Value, Variable, table};
use super::{GUID, MODEL_IDENTIFIER};
use crate::config::SensorConfig;
use crate::osi;

type Writer = quick_xml::Writer<Vec<u8>>;
type Attributes<'a> = &'a [(&'a str, &'a str)];

const OSMP_VERSION: &str = "1.6.0";

/// Each unit in SI base units, which a logarithm has none of.
const UNITS: [(&str, Attributes); 7] = [
    ("m", &[("m", "1")]),
    ("deg", &[("rad", "1"), ("factor", "0.017453292519943295")]),
    ("mm/h", &[("m", "1"), ("s", "-1"), ("factor", "2.7777777777777776e-7")]),
    ("m/s", &[("m", "1"), ("s", "-1")]),
    ("s", &[("s", "1")]),
    ("dB", &[]),
    ("dBsm", &[]),
];

fn empty(xml: &mut Writer, name: &str, attributes: Attributes) -> io::Result<()> {
    xml.create_element(name).with_attributes(attributes.iter().copied()).write_empty().map(drop)
}

fn nested(
    xml: &mut Writer,
    name: &str,
    attributes: Attributes,
    inner: impl FnOnce(&mut Writer) -> io::Result<()>,
) -> io::Result<()> {
    xml.create_element(name).with_attributes(attributes.iter().copied()).write_inner_content(inner).map(drop)
}

fn osmp_annotation(xml: &mut Writer, container: &str, name: &str, attributes: Attributes) -> io::Result<()> {
    let tool = [("name", "net.pmsf.osmp"), ("xmlns:osmp", "http://xsd.pmsf.net/OSISensorModelPackaging")];
    nested(xml, container, &[], |xml| nested(xml, "Tool", &tool, |xml| empty(xml, name, attributes)))
}

fn osi_version() -> String {
    osi::VERSION.map(|part| part.to_string()).join(".")
}

/// The description of an FMU that is packed with `config`.
/// It lists plain outputs for the first `slots` readings of a TIS.
pub fn model_description(config: &SensorConfig, slots: u32) -> String {
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    write_document(&mut xml, config, slots).expect("a Vec grows");
    String::from_utf8_lossy(xml.get_ref()).into_owned() + "\n"
}

fn write_document(xml: &mut Writer, config: &SensorConfig, slots: u32) -> io::Result<()> {
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let model = [
        ("fmiVersion", "2.0"),
        ("modelName", MODEL_IDENTIFIER),
        ("guid", GUID),
        ("description", env!("CARGO_PKG_DESCRIPTION")),
        ("version", env!("CARGO_PKG_VERSION")),
        ("license", env!("CARGO_PKG_LICENSE")),
        ("generationTool", "osiray pack"),
        ("variableNamingConvention", "structured"),
    ];
    let co_simulation = [
        ("modelIdentifier", MODEL_IDENTIFIER),
        ("canHandleVariableCommunicationStepSize", "true"),
        ("canNotUseMemoryManagementFunctions", "true"),
    ];
    let variables: Vec<_> = table().into_iter().chain(SlotField::all(slots).map(SlotField::variable)).collect();
    nested(xml, "fmiModelDescription", &model, |xml| {
        empty(xml, "CoSimulation", &co_simulation)?;
        nested(xml, "UnitDefinitions", &[], |xml| {
            UNITS.iter().try_for_each(|(name, base)| {
                nested(xml, "Unit", &[("name", name)], |xml| {
                    if base.is_empty() { Ok(()) } else { empty(xml, "BaseUnit", base) }
                })
            })
        })?;
        nested(xml, "LogCategories", &[], |xml| {
            let categories = [WARNING_CATEGORY, ERROR_CATEGORY];
            categories.iter().try_for_each(|name| empty(xml, "Category", &[("name", &name.to_string_lossy())]))
        })?;
        let period_s = config.scan.period_ns() as f64 / 1e9;
        empty(xml, "DefaultExperiment", &[("startTime", "0"), ("stepSize", &period_s.to_string())])?;
        osmp_annotation(
            xml,
            "VendorAnnotations",
            "osmp:osmp",
            &[("version", OSMP_VERSION), ("osi-version", &osi_version())],
        )?;
        nested(xml, "ModelVariables", &[], |xml| {
            variables.iter().enumerate().try_for_each(|(place, variable)| write_variable(xml, place, variable))
        })?;
        nested(xml, "ModelStructure", &[], |xml| {
            write_unknowns(xml, "Outputs", &variables, Use::Output)?;
            write_unknowns(xml, "InitialUnknowns", &variables, Use::Calculated)
        })
    })
}

fn write_variable(xml: &mut Writer, place: usize, variable: &Variable) -> io::Result<()> {
    let (causality, variability, initial) = match variable.usage {
        Use::Fixed => ("parameter", "fixed", Some("exact")),
        Use::Tunable => ("parameter", "tunable", Some("exact")),
        Use::Calculated => ("calculatedParameter", "fixed", Some("calculated")),
        Use::Input => ("input", "discrete", None),
        Use::Output => ("output", "discrete", Some("exact")),
    };
    let reference = if let Key::Slot(field) = variable.key { field.reference() } else { place as u32 }.to_string();
    let mut attributes = vec![
        ("name", variable.name.as_str()),
        ("valueReference", &reference),
        ("description", variable.description),
        ("causality", causality),
        ("variability", variability),
    ];
    attributes.extend(initial.map(|initial| ("initial", initial)));
    let start = match &variable.start {
        Value::Real(value) => value.to_string(),
        Value::Integer(value) => value.to_string(),
        Value::Boolean(value) => value.to_string(),
        Value::String(value) => value.to_string_lossy().into(),
    };
    let start = (variable.usage != Use::Calculated).then_some(("start", start.as_str()));
    let typed: Vec<_> = variable.unit.map(|unit| ("unit", unit)).into_iter().chain(start).collect();

    nested(xml, "ScalarVariable", &attributes, |xml| {
        empty(xml, variable.start.type_name(), &typed)?;
        let Key::Binary(port, role) = variable.key else { return Ok(()) };
        let mime = match port {
            Port::TisDataOut => format!("application/x-protobuf; type={}", port.message_type()),
            _ => format!(
                "application/x-open-simulation-interface; type={}; version={}",
                port.message_type(),
                osi_version()
            ),
        };
        let binary = [("name", port.name()), ("role", Port::ROLES[role]), ("mime-type", &mime)];
        osmp_annotation(xml, "Annotations", "osmp:osmp-binary-variable", &binary)
    })
}

fn write_unknowns(xml: &mut Writer, list: &str, variables: &[Variable], usage: Use) -> io::Result<()> {
    let mut members = variables.iter().zip(1..).filter(|(variable, _)| variable.usage == usage);
    nested(xml, list, &[], |xml| {
        members.try_for_each(|(_, index)| empty(xml, "Unknown", &[("index", &index.to_string())]))
    })
}
