//! Inputs and outputs that have locations: vertex attributes, varyings and colours.

use smallvec::SmallVec;
use spivot_backend_text::with_number;
use spivot_ir::spirv::{Decoration, ExecutionModel, StorageClass};
use spivot_ir::{Builder, Decorations, Module, Result, Scalar, Span, Type, TypeData, Value, invalid, unsupported};
use spivot_passes::resource_name;

use super::{Stage, interpolation};

use crate::program::{Field, Group, Role};

const MAX_ATTRIBUTES: u32 = 31;
pub const MAX_COLORS: u32 = 8;
/// Metal passes at most 124 components from one stage to the next, but leaves their names free.
const MAX_VARYINGS: usize = 128;

/// A scalar or a vector in a variable.
#[derive(Clone)]
pub struct Leaf {
    pub variable: Value,
    pub path: SmallVec<[u32; 4]>,
    name: String,
    pub ty: Type,
    location: u32,
    component: u32,
    /// The second source of dual-source blending.
    index: u32,
    pub is_flat: bool,
    is_linear: bool,
    is_invariant: bool,
    pub sampling: Sampling,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sampling {
    Center,
    Centroid,
    Sample,
}

/// Which components of a location a field has.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    /// Those of its one leaf.
    Own,
    FromFirst,
    All,
}

impl Leaf {
    /// This leaf's part of what its field holds.
    pub fn part_of(&self, builder: &mut Builder, whole: Value) -> Value {
        builder.slice(whole, self.component, builder.types.width(self.ty))
    }

    fn inherit(&mut self, module: &Module, decorations: Decorations) {
        for annotation in module.annotations(decorations) {
            match (annotation.kind, &annotation.literals[..]) {
                (Decoration::Component, &[component]) => self.component = component,
                (Decoration::Index, &[index]) => self.index = index,
                (Decoration::Flat | Decoration::PerPrimitiveEXT, _) => self.is_flat = true,
                (Decoration::NoPerspective, _) => self.is_linear = true,
                (Decoration::Invariant, _) => self.is_invariant = true,
                (Decoration::Centroid, _) => self.sampling = Sampling::Centroid,
                (Decoration::Sample, _) => self.sampling = Sampling::Sample,
                _ => {}
            }
        }
    }

    /// Where this leaf is in `root`, which has the type of its variable.
    pub fn place(&self, builder: &mut Builder, root: Value) -> Value {
        let indices: SmallVec<[Value; 4]> = self.path.iter().map(|&index| builder.i32(index as i32)).collect();
        builder.access(root, &indices)
    }

    fn perspective(&self) -> &'static str {
        if self.is_linear { "no_perspective" } else { "perspective" }
    }

    fn user_attribute(&self, extent: Extent) -> String {
        match self.component {
            component @ 1.. if extent == Extent::Own => format!("user(locn{}_{component})", self.location),
            _ => with_number("user(locn", self.location, ")"),
        }
    }

    fn interpolation(&self) -> String {
        match (self.sampling, self.is_linear) {
            _ if self.is_flat => ", flat".into(),
            (Sampling::Center, false) => String::new(),
            (Sampling::Center, true) => ", center_no_perspective".into(),
            (Sampling::Centroid, _) => format!(", centroid_{}", self.perspective()),
            (Sampling::Sample, _) => format!(", sample_{}", self.perspective()),
        }
    }
}

/// The leaves of all the variables, by location.
fn leaves(module: &Module, variables: &[Value]) -> Result<Vec<Leaf>> {
    let mut found = Vec::with_capacity(variables.len());
    for &variable in variables {
        let node = module[variable];
        let (name, ty) = (resource_name(module, variable).into(), module.pointee(variable));
        let (path, sampling) = (SmallVec::new(), Sampling::Center);
        let root = Leaf {
            variable,
            path,
            name,
            ty,
            location: 0,
            component: 0,
            index: 0,
            is_flat: false,
            is_linear: false,
            is_invariant: false,
            sampling,
        };
        collect(module, root, node.decorations, &mut None, &mut found).map_err(|error| error.or_at(node.span))?;
    }
    found.sort_by_key(|leaf| (leaf.location, leaf.index, leaf.component));
    for pair in found.windows(2).filter(|pair| (pair[0].location, pair[0].index) == (pair[1].location, pair[1].index)) {
        if pair[0].component + module.types.width(pair[0].ty) > pair[1].component {
            return Err(invalid!(
                module[pair[1].variable].span,
                "two variables overlap at location {}",
                pair[1].location
            ));
        }
    }
    Ok(found)
}

/// `next` is the location of what has none of its own.
fn collect(
    module: &Module,
    mut leaf: Leaf,
    decorations: Decorations,
    next: &mut Option<u32>,
    found: &mut Vec<Leaf>,
) -> Result<()> {
    leaf.inherit(module, decorations);
    *next = module.decoration(decorations, Decoration::Location).or(*next);
    let types = &module.types;
    if found.len() > MAX_VARYINGS || types.leaves(leaf.ty) as usize > MAX_VARYINGS {
        return Err(unsupported!(Span::NONE, "there are more inputs or outputs than Metal has room for"));
    }
    if let TypeData::Scalar(_) | TypeData::Vector { .. } = types[leaf.ty] {
        let scalar = types.scalar_of(leaf.ty).filter(|scalar| {
            matches!(scalar, Scalar::Int { bits: ..=32, .. } | Scalar::Float { bits: 16 | 32, encoding: None })
        });
        let scalar = scalar.ok_or_else(|| {
            unsupported!(Span::NONE, "a stage input or output in Metal holds only numbers of up to 32 bits")
        })?;
        let location = next.ok_or_else(|| invalid!(Span::NONE, "a stage input or output needs a Location"))?;
        if leaf.component > 4 - types.width(leaf.ty) || leaf.index > 1 {
            return Err(invalid!(Span::NONE, "the Component or the Index is out of range"));
        }
        *next = Some(location.saturating_add(1));
        let name = if leaf.name.is_empty() { with_number("location", location, "") } else { leaf.name };
        found.push(Leaf { location, name, is_flat: leaf.is_flat || scalar.is_int(), ..leaf });
        return Ok(());
    }
    let count = types.part_count(leaf.ty).ok_or_else(|| {
        unsupported!(Span::NONE, "a stage input or output in Metal is made of numbers, in arrays of a fixed length")
    })?;
    for index in 0..count {
        let member = types.members(leaf.ty).get(index as usize);
        let suffix = member
            .map(|member| module.str(member.name))
            .filter(|name| !name.is_empty())
            .map_or_else(|| index.to_string(), str::to_owned);
        let name = if leaf.name.is_empty() { String::new() } else { format!("{}_{suffix}", leaf.name) };
        let mut part = Leaf { name, ty: types.part(leaf.ty, index).unwrap_or(Type::VOID), ..leaf.clone() };
        part.path.push(index);
        collect(module, part, member.map_or(Decorations::NONE, |member| member.decorations), next, found)?;
    }
    Ok(())
}

impl Stage<'_> {
    fn varying_extent(&self) -> Extent {
        if self.program.choices.has_wide_varyings { Extent::All } else { Extent::Own }
    }

    /// The field for leaves that share a location. It is the leaf's own variable if that can be.
    fn field(
        &mut self,
        module: &mut Module,
        leaves: &[Leaf],
        group: Group,
        attributes: String,
        extent: Extent,
    ) -> Result<Value> {
        let (first, ty) = (&leaves[0], field_type(module, leaves, extent)?);
        if leaves.len() == 1 && first.path.is_empty() && first.ty == ty {
            module[first.variable].name = module.symbol(&first.name);
            self.bind(first.variable, group, attributes);
            return Ok(first.variable);
        }
        let name = if leaves.len() == 1 { first.name.clone() } else { format!("location{}", first.location) };
        Ok(self.new_field(module, &name, ty, group, attributes))
    }

    pub(super) fn located_inputs(&mut self, builder: &mut Builder, variables: &[Value]) -> Result<()> {
        let leaves = leaves(builder, variables)?;
        if self.is(ExecutionModel::Vertex) {
            return leaves
                .chunk_by(|a, b| a.location == b.location)
                .try_for_each(|group| self.attribute(builder, group));
        }
        if let Some(leaf) = leaves.first().filter(|_| self.is(ExecutionModel::GLCompute)) {
            return Err(invalid!(builder[leaf.variable].span, "a compute shader has only built-in inputs"));
        }
        let pulled = interpolation::pulled_variables(builder, self.index, self.program.target)?;
        let (mut interpolants, extent) = (Vec::new(), self.varying_extent());
        for group in leaves.chunk_by(|a, b| extent == Extent::All && a.location == b.location) {
            let first = &group[0];
            if let Some(other) = group[1..].iter().find(|leaf| leaf.interpolation() != first.interpolation()) {
                let (span, location) = (builder[other.variable].span, first.location);
                return Err(unsupported!(span, "the inputs at location {location} are interpolated differently"));
            }
            if first.is_flat || !group.iter().any(|leaf| pulled.contains(leaf.variable)) {
                let attributes = first.user_attribute(extent) + &first.interpolation();
                let field = self.field(builder, group, Group::StageIn, attributes, extent)?;
                copy_in(builder, group, field, |builder| builder.load(field));
                continue;
            }
            let ty = field_type(builder, group, extent)?;
            let field = builder.add_global(&first.name, StorageClass::Private, ty, None);
            let (attributes, interpolant) = (first.user_attribute(extent), Some(first.perspective()));
            self.program.bind(self.index, field, Role::Field(Field { group: Group::StageIn, attributes, interpolant }));
            interpolants.extend(group.iter().map(|leaf| (leaf.clone(), field)));
            let value = self.interpolate_as_declared(builder, first, field)?;
            copy_in(builder, group, field, |_| value);
        }
        if pulled.is_empty() { Ok(()) } else { interpolation::lower(builder, self.index, &interpolants) }
    }

    fn attribute(&mut self, builder: &mut Builder, leaves: &[Leaf]) -> Result<()> {
        let (location, span) = (leaves[0].location, builder[leaves[0].variable].span);
        if location >= MAX_ATTRIBUTES {
            return Err(unsupported!(
                span,
                "a vertex input is at location {location}, and Metal's last attribute is {}",
                MAX_ATTRIBUTES - 1
            ));
        }
        let field =
            self.field(builder, leaves, Group::StageIn, with_number("attribute(", location, ")"), Extent::FromFirst)?;
        copy_in(builder, leaves, field, |builder| builder.load(field));
        Ok(())
    }

    pub(super) fn located_outputs(&mut self, builder: &mut Builder, variables: &[Value]) -> Result<()> {
        let (leaves, is_color) = (leaves(builder, variables)?, self.is(ExecutionModel::Fragment));
        let is_joined = is_color || self.varying_extent() == Extent::All;
        for group in leaves.chunk_by(|a, b| is_joined && (a.location, a.index) == (b.location, b.index)) {
            let (Leaf { location, index, ty, .. }, span) = (&group[0], builder[group[0].variable].span);
            let fetched = self.fetched_field(builder, *location, builder.types.component(*ty));
            let extent = match is_color {
                true if fetched.map_err(|error| error.or_at(span))?.is_some() => Extent::All,
                true if self.program.choices.pads_fragment_outputs => Extent::All,
                true => Extent::FromFirst,
                false => self.varying_extent(),
            };
            let attributes = match index {
                _ if self.is(ExecutionModel::GLCompute) => {
                    return Err(invalid!(span, "a compute shader has no outputs"));
                }
                _ if !is_color => group[0].user_attribute(extent),
                _ if *location >= MAX_COLORS => {
                    return Err(unsupported!(
                        span,
                        "an output is at location {location}, and Metal's last colour is {}",
                        MAX_COLORS - 1
                    ));
                }
                0 => with_number("color(", *location, ")"),
                _ => format!("color({location}), index({index})"),
            };
            if group[0].is_invariant && !is_color {
                self.program.report.warn(span, "Metal can make only the position invariant, not this output");
            }
            let field = self.field(builder, group, Group::Output, attributes, extent)?;
            for leaf in group.iter().filter(|leaf| leaf.variable != field) {
                copy_out(builder, leaf, field);
            }
        }
        Ok(())
    }
}

fn field_type(module: &mut Module, leaves: &[Leaf], extent: Extent) -> Result<Type> {
    let (last, component) = (&leaves[leaves.len() - 1], module.types.component(leaves[0].ty));
    if leaves.iter().any(|leaf| module.types.component(leaf.ty) != component) {
        let (span, location) = (module[last.variable].span, last.location);
        return Err(invalid!(span, "the variables at location {location} have different component types"));
    }
    let width = match extent {
        Extent::Own => module.types.width(last.ty),
        Extent::FromFirst => last.component + module.types.width(last.ty),
        Extent::All => 4,
    };
    Ok(module.types.vector(component, width))
}

/// `read` gives what the field holds.
fn copy_in(builder: &mut Builder, leaves: &[Leaf], field: Value, read: impl Fn(&mut Builder) -> Value) {
    for leaf in leaves.iter().filter(|leaf| leaf.variable != field) {
        let whole = read(builder);
        let (value, place) = (leaf.part_of(builder, whole), leaf.place(builder, leaf.variable));
        builder.store(place, value);
    }
}

fn copy_out(builder: &mut Builder, leaf: &Leaf, field: Value) {
    let source = leaf.place(builder, leaf.variable);
    let value = builder.load(source);
    if builder.pointee(field) == leaf.ty {
        builder.store(field, value);
        return;
    }
    for index in 0..builder.types.width(leaf.ty) {
        let (part, place) = (builder.extract(value, index), builder.access_part(field, leaf.component + index));
        builder.store(place, part);
    }
}
