//! `modelDescription.xml`, from the table of variables.

use std::io;

use quick_xml::events::{BytesDecl, Event};

use super::logger::{ERROR_CATEGORY, WARNING_CATEGORY};
use super::variables::{Key, Port, Row, Type, Use, Value, Variable};
use super::{Contents, Fmi, GUID, MODEL_IDENTIFIER};
use osiray_sensor::osi;

type Writer = quick_xml::Writer<Vec<u8>>;
type Attributes<'a> = &'a [(&'a str, &'a str)];

const OSMP_VERSION: &str = "1.6.0";

/// The ending of a name, the unit that it stands for, and that in SI base units, which a logarithm has none of.
const UNITS: [(&str, &str, Attributes); 7] = [
    ("_m", "m", &[("m", "1")]),
    ("_deg", "deg", &[("rad", "1"), ("factor", "0.017453292519943295")]),
    ("_mm_h", "mm/h", &[("m", "1"), ("s", "-1"), ("factor", "2.7777777777777776e-7")]),
    ("_m_s", "m/s", &[("m", "1"), ("s", "-1")]),
    ("_s", "s", &[("s", "1")]),
    ("_db", "dB", &[]),
    ("_dbsm", "dBsm", &[]),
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

fn osi_version() -> String {
    osi::VERSION.map(|part| part.to_string()).join(".")
}

fn mime_type(port: Port) -> String {
    let message = port.message_type();
    match port {
        Port::TisDataOut => format!("application/x-protobuf; type={message}"),
        _ => format!("application/x-open-simulation-interface; type={message}; version={}", osi_version()),
    }
}

fn write_units(xml: &mut Writer) -> io::Result<()> {
    UNITS.iter().try_for_each(|(_, name, base)| match base {
        [] => empty(xml, "Unit", &[("name", name)]),
        _ => nested(xml, "Unit", &[("name", name)], |xml| empty(xml, "BaseUnit", base)),
    })
}

pub struct Description<'a> {
    pub fmi: Fmi,
    pub contents: &'a Contents,
    pub variables: Vec<Variable>,
    pub step_s: f64,
}

impl Description<'_> {
    pub fn to_xml(&self) -> String {
        let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
        self.write(&mut xml).expect("a Vec grows");
        String::from_utf8_lossy(xml.get_ref()).into_owned() + "\n"
    }

    /// The word of this version of FMI.
    fn spelled(&self, in_2: &'static str, in_3: &'static str) -> &'static str {
        if self.fmi == Fmi::V2 { in_2 } else { in_3 }
    }

    fn write(&self, xml: &mut Writer) -> io::Result<()> {
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        let model = [
            ("fmiVersion", self.spelled("2.0", "3.0")),
            ("modelName", MODEL_IDENTIFIER),
            (self.spelled("guid", "instantiationToken"), GUID),
            ("description", "A lidar model for ASAM OSI, shipped as an FMU: ground truth in, point clouds out, no GPU"),
            ("version", env!("CARGO_PKG_VERSION")),
            ("license", env!("CARGO_PKG_LICENSE")),
            ("generationTool", "osiray pack"),
            ("variableNamingConvention", "structured"),
        ];
        let mut co_simulation = vec![
            ("modelIdentifier", MODEL_IDENTIFIER),
            ("canHandleVariableCommunicationStepSize", "true"),
            (self.spelled("canGetAndSetFMUstate", "canGetAndSetFMUState"), "true"),
            (self.spelled("canSerializeFMUstate", "canSerializeFMUState"), "true"),
        ];
        co_simulation.extend((self.fmi == Fmi::V2).then_some(("canNotUseMemoryManagementFunctions", "true")));
        nested(xml, "fmiModelDescription", &model, |xml| {
            empty(xml, "CoSimulation", &co_simulation)?;
            nested(xml, "UnitDefinitions", &[], write_units)?;
            nested(xml, "LogCategories", &[], |xml| {
                let categories = [WARNING_CATEGORY, ERROR_CATEGORY];
                categories.iter().try_for_each(|name| empty(xml, "Category", &[("name", &name.to_string_lossy())]))
            })?;
            empty(xml, "DefaultExperiment", &[("startTime", "0"), ("stepSize", &self.step_s.to_string())])?;
            let versions = [("version", OSMP_VERSION), ("osi-version", &osi_version())];
            if self.fmi == Fmi::V2 {
                self.write_osmp(xml, "VendorAnnotations", "osmp:osmp", &versions)?;
            }
            nested(xml, "ModelVariables", &[], |xml| {
                self.variables.iter().try_for_each(|&variable| self.write_variable(xml, variable))
            })?;
            nested(xml, "ModelStructure", &[], |xml| {
                self.write_unknowns(xml, self.spelled("Outputs", "Output"), Use::Output)?;
                self.write_unknowns(xml, self.spelled("InitialUnknowns", "InitialUnknown"), Use::Calculated)
            })?;
            if self.fmi == Fmi::V3 {
                self.write_osmp(xml, "Annotations", "osmp:osmp", &versions)?;
            }
            Ok(())
        })
    }

    fn write_osmp(&self, xml: &mut Writer, container: &str, name: &str, attributes: Attributes) -> io::Result<()> {
        let namespace = ("xmlns:osmp", "http://xsd.pmsf.net/OSISensorModelPackaging");
        let (element, tool) = (self.spelled("Tool", "Annotation"), (self.spelled("name", "type"), "net.pmsf.osmp"));
        nested(xml, container, &[], |xml| nested(xml, element, &[tool, namespace], |xml| empty(xml, name, attributes)))
    }

    /// Writes nothing for a variable that is no port.
    fn write_port(&self, xml: &mut Writer, Variable { key, sensor }: Variable) -> io::Result<()> {
        let (port, role) = match key {
            Key::Binary(port) => (port, "full"),
            Key::Part(port, role) => (port, Port::ROLES[role]),
            _ => return Ok(()),
        };
        let (name, mime_type) = (Key::Binary(port).of(sensor).name(self.contents), mime_type(port));
        let binary = [("name", name.as_str()), ("role", role), ("mime-type", &mime_type)];
        self.write_osmp(xml, "Annotations", "osmp:osmp-binary-variable", &binary)
    }

    fn write_variable(&self, xml: &mut Writer, variable: Variable) -> io::Result<()> {
        let Row { usage, kind, description, .. } = variable.key.row();
        let (causality, variability, initial) = match usage {
            Use::Fixed => ("parameter", "fixed", Some("exact")),
            Use::Tunable => ("parameter", "tunable", Some("exact")),
            Use::Calculated => ("calculatedParameter", "fixed", Some("calculated")),
            Use::Input => ("input", "discrete", None),
            Use::Output => ("output", "discrete", Some("exact")),
            Use::Independent => ("independent", "continuous", None),
        };
        let (name, reference) = (variable.name(self.contents), variable.reference().to_string());
        let description = match variable.key {
            Key::Sensor if self.contents.is_rig() => "A rig with as many sensors, as a path or inline JSON".into(),
            key if self.contents.is_rig() && key.is_per_sensor() => {
                format!("{}: {description}", self.contents.sensors[variable.sensor])
            }
            _ => description.to_owned(),
        };
        let mut attributes = vec![
            ("name", name.as_str()),
            ("valueReference", &reference),
            ("description", &description),
            ("causality", causality),
            ("variability", variability),
        ];
        attributes.extend(initial.map(|initial| ("initial", initial)));
        let unit = UNITS.iter().find(|(ending, ..)| name.ends_with(ending)).map(|&(_, unit, _)| ("unit", unit));
        let unit = if variable.key == Key::Time { Some(("unit", "s")) } else { unit };
        let start = (!matches!(usage, Use::Calculated | Use::Independent)).then(|| match variable.key.start() {
            Value::Boolean(value) => value.to_string(),
            Value::String(value) => value.to_string_lossy().into(),
            number => number.number().to_string(),
        });
        let typed: Vec<_> = unit.into_iter().chain(start.as_deref().map(|start| ("start", start))).collect();

        let mime_type = if let Key::Binary(port) = variable.key { Some(mime_type(port)) } else { None };
        attributes.extend(mime_type.as_deref().map(|mime_type| ("mimeType", mime_type)));
        match (self.fmi, kind) {
            (Fmi::V2, _) => nested(xml, "ScalarVariable", &attributes, |xml| {
                empty(xml, kind.name(self.fmi), &typed)?;
                self.write_port(xml, variable)
            }),
            (Fmi::V3, Type::String | Type::Binary) => nested(xml, kind.name(self.fmi), &attributes, |xml| {
                self.write_port(xml, variable)?;
                start.iter().try_for_each(|start| empty(xml, "Start", &[("value", start)]))
            }),
            (Fmi::V3, _) => empty(xml, kind.name(self.fmi), &[attributes, typed].concat()),
        }
    }

    /// FMI 2 has a list of places, counted from 1; FMI 3 has an element with each value reference.
    fn write_unknowns(&self, xml: &mut Writer, name: &str, usage: Use) -> io::Result<()> {
        let mut members = self.variables.iter().zip(1..).filter(|(variable, _)| variable.key.row().usage == usage);
        match self.fmi {
            Fmi::V2 => nested(xml, name, &[], |xml| {
                members.try_for_each(|(_, index)| empty(xml, "Unknown", &[("index", &index.to_string())]))
            }),
            Fmi::V3 => members.try_for_each(|(variable, _)| {
                empty(xml, name, &[("valueReference", &variable.reference().to_string())])
            }),
        }
    }
}
