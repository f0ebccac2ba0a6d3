//! The members of the structs that go into and out of a stage, and their locations.

use spivot_ir::spirv::{Decoration, StorageClass};
use spivot_ir::{Span, Value};

use super::attributes::{Attributes, wrong_type};
use crate::check::classes::Field;
use crate::check::{Checked, Checker, ensure};
use crate::library::widened;
use crate::ty::{Basic, ClassId, Ty};

/// More than any device has.
const MAX_LOCATIONS: u32 = 256;
pub const MAX_CLIP_DISTANCES: u32 = 8;

/// How a varying is interpolated, as attributes and as decorations.
pub const INTERPOLATIONS: [(&str, &[Decoration]); 7] = [
    ("center_perspective", &[]),
    ("center_no_perspective", &[Decoration::NoPerspective]),
    ("centroid_perspective", &[Decoration::Centroid]),
    ("centroid_no_perspective", &[Decoration::Centroid, Decoration::NoPerspective]),
    ("sample_perspective", &[Decoration::Sample]),
    ("sample_no_perspective", &[Decoration::Sample, Decoration::NoPerspective]),
    ("flat", &[Decoration::Flat]),
];

/// A parameter, a result, or a member of one at any depth. After `flatten` it is no struct.
#[derive(Clone)]
pub struct Leaf<'a> {
    pub name: &'a str,
    pub ty: Ty,
    pub attributes: Attributes<'a>,
    /// The members that lead to it, each with its class.
    pub path: Vec<(ClassId, u32)>,
    pub span: Span,
}

impl<'a> Leaf<'a> {
    /// In the order of their declarations.
    pub fn flatten(self, c: &mut Checker<'a>, leaves: &mut Vec<Leaf<'a>>) -> Checked<()> {
        ensure!(
            c,
            leaves.len() < 4 * MAX_LOCATIONS as usize,
            self.span,
            "a stage cannot have this many inputs or outputs"
        );
        let Ty::Class(class) = self.ty else {
            leaves.push(self);
            return Ok(());
        };
        self.members(c, class)?.into_iter().try_for_each(|member| member.flatten(c, leaves))
    }

    /// `class` is its type.
    pub fn members(&self, c: &mut Checker<'a>, class: ClassId) -> Checked<Vec<Leaf<'a>>> {
        let (fields, scope) = (c.fields(class, self.span)?, c.classes[class.0 as usize].scope);
        let member = |(index, field): (u32, &Field<'a>)| Leaf {
            name: c.text(field.name),
            ty: field.ty.ty,
            attributes: Attributes::new(c, field.syntax.attributes.iter().map(|each| &**each), scope),
            path: [&self.path[..], &[(class, index)]].concat(),
            span: field.syntax.span,
        };
        Ok((0..).zip(fields.iter()).map(member).collect())
    }

    /// The components of a value that has a location.
    pub fn components(&self, c: &mut Checker, what: &str) -> Checked<(Basic, u8)> {
        match self.ty {
            Ty::Scalar(basic) if basic.bytes() <= 4 => Ok((basic, 1)),
            Ty::Vector(basic, count) if basic.bytes() <= 4 => Ok((basic, count)),
            _ => Err(wrong_type(c, self.ty, what, self.span)),
        }
    }

    /// Its components are 32 bits wide, which every device can pass.
    pub fn add_variable(
        &self,
        c: &mut Checker,
        space: StorageClass,
        (basic, count): (Basic, u8),
        location: Location,
    ) -> Value {
        let ty = c.lower(Ty::vector(widened(basic), count));
        let variable = c.b.add_global(self.name, space, ty, None);
        c.b[variable].span = self.span;
        c.b.decorate(variable, Decoration::Location, &[location.number]);
        if location.component != 0 {
            c.b.decorate(variable, Decoration::Component, &[location.component]);
        }
        variable
    }

    /// The name by which Metal links it to the other stage.
    pub fn link_name(&self, c: &mut Checker<'a>) -> Checked<String> {
        Ok(self.attributes.word(c, "user")?.unwrap_or_else(|| self.name.into()))
    }

    /// The `N` of `[[user(clipN)]]`.
    pub fn clip_distance(&self, c: &mut Checker<'a>) -> Checked<Option<u32>> {
        let number = self.attributes.word(c, "user")?.and_then(|name| name.strip_prefix("clip")?.parse().ok());
        Ok(number.filter(|&number| number < MAX_CLIP_DISTANCES && self.ty == Ty::FLOAT))
    }

    /// What `[[user(locnN)]]` or `[[user(locnN_C)]]` says.
    fn stated_location(&self, c: &mut Checker<'a>) -> Checked<Option<Location>> {
        let parse = |name: String| {
            let numbers = name.strip_prefix("locn")?;
            let (number, component) = numbers.split_once('_').unwrap_or((numbers, "0"));
            Some(Location { number: number.parse().ok()?, component: component.parse().ok()? })
        };
        Ok(self.attributes.word(c, "user")?.and_then(parse).filter(|it| it.number < MAX_LOCATIONS && it.component < 4))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Location {
    pub number: u32,
    pub component: u32,
}

impl Location {
    pub fn whole(number: u32) -> Location {
        Location { number, component: 0 }
    }
}

/// Gives the varyings of one entry point their locations.
pub struct Locations {
    /// The numbers that some leaf states.
    stated: Vec<u32>,
    next: u32,
    /// Each varying's link name, its place and how many components it has.
    pub given: Vec<(String, Location, u32)>,
}

impl Locations {
    pub fn new<'a>(c: &mut Checker<'a>, leaves: &[Leaf<'a>]) -> Checked<Locations> {
        let mut stated = Vec::new();
        for leaf in leaves {
            stated.extend(leaf.stated_location(c)?.map(|location| location.number));
        }
        Ok(Locations { stated, next: 0, given: Vec::new() })
    }

    /// The location that it states, or else the lowest that is free.
    pub fn give<'a>(&mut self, c: &mut Checker<'a>, leaf: &Leaf<'a>, count: u8) -> Checked<Location> {
        let (name, count) = (leaf.link_name(c)?, u32::from(count));
        let location = leaf.stated_location(c)?.unwrap_or_else(|| {
            let number = (self.next..).find(|number| !self.stated.contains(number)).unwrap_or(self.next);
            self.next = number + 1;
            Location::whole(number)
        });
        let is_repeated = leaf.attributes.has("user") && self.given.iter().any(|other| other.0 == name);
        ensure!(c, !is_repeated, leaf.span, "the name `{name}` is already used");
        let end = location.component + count;
        let overlaps = |(_, other, width): &(String, Location, u32)| {
            other.number == location.number && other.component < end && location.component < other.component + width
        };
        if end > 4 || self.given.iter().any(overlaps) {
            return Err(c.unsupported(
                leaf.span,
                format!("`{name}` names components that are taken, or that a location lacks"),
            ));
        }
        self.given.push((name, location, count));
        Ok(location)
    }
}
