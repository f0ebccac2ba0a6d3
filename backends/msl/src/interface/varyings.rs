//! Inputs and outputs that have locations: vertex attributes, varyings and colours.

use smallvec::SmallVec;
use spivot_ir::spirv::{Decoration, ExecutionModel, StorageClass};
use spivot_ir::{Builder, Decorations, Module, Result, Scalar, Span, Type, TypeData, Value, invalid, unsupported};
use spivot_passes::resource_name;

use super::{Stage, interpolation};

use crate::program::{Field, Group, Role};

const MAX_ATTRIBUTES: u32 = 31;
const MAX_COLORS: u32 = 8;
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

impl Leaf {
    fn inherit(&mut self, module: &Module, decorations: Decorations) {
        for annotation in module.annotations(decorations) {
            match (annotation.kind, &annotation.literals[..]) {
                (Decoration::Component, &[component]) => self.component = component,
                (Decoration::Index, &[index]) => self.index = index,
                (Decoration::Flat, _) => self.is_flat = true,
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

    fn user_attribute(&self) -> String {
        match self.component {
            0 => format!("user(locn{})", self.location),
            component => format!("user(locn{}_{component})", self.location),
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
    let mut found = Vec::new();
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
            matches!(scalar, Scalar::Int { bits: 16 | 32, .. } | Scalar::Float { bits: 16 | 32, encoding: None })
        });
        let scalar = scalar.ok_or_else(|| {
            unsupported!(Span::NONE, "a stage input or output in Metal holds only 16-bit and 32-bit numbers")
        })?;
        let location = next.ok_or_else(|| invalid!(Span::NONE, "a stage input or output needs a Location"))?;
        if leaf.component > 4 - types.width(leaf.ty) || leaf.index > 1 {
            return Err(invalid!(Span::NONE, "the Component or the Index is out of range"));
        }
        *next = Some(location.saturating_add(1));
        let name = if leaf.name.is_empty() { format!("location{location}") } else { leaf.name };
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
    /// The field for leaves that share a location. It is the leaf's own variable if that can be.
    fn field(
        &mut self,
        module: &mut Module,
        leaves: &[Leaf],
        group: Group,
        attributes: String,
        is_whole: bool,
    ) -> Result<Value> {
        let (first, last) = (&leaves[0], &leaves[leaves.len() - 1]);
        if leaves.len() == 1 && first.path.is_empty() && (first.component == 0 || !is_whole) {
            module[first.variable].name = module.symbol(&first.name);
            self.bind(first.variable, group, attributes);
            return Ok(first.variable);
        }
        let is_alike = |leaf: &Leaf| module.types.component(leaf.ty) == module.types.component(first.ty);
        if !leaves.iter().all(is_alike) {
            return Err(invalid!(
                module[last.variable].span,
                "the variables at location {} have different component types",
                last.location
            ));
        }
        let width = if is_whole { last.component } else { 0 } + module.types.width(last.ty);
        let ty = module.types.vector(module.types.component(first.ty), width);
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
        let mut interpolants = Vec::new();
        for leaf in &leaves {
            let value = if pulled.contains(leaf.variable) && !leaf.is_flat {
                let field = builder.add_global(&leaf.name, StorageClass::Private, leaf.ty, None);
                let role = Field {
                    group: Group::StageIn,
                    attributes: leaf.user_attribute(),
                    interpolant: Some(leaf.perspective()),
                };
                self.program.bind(self.index, field, Role::Field(role));
                interpolants.push((leaf.clone(), field));
                self.interpolate_as_declared(builder, leaf, field)?
            } else {
                let attributes = leaf.user_attribute() + &leaf.interpolation();
                match self.field(builder, std::slice::from_ref(leaf), Group::StageIn, attributes, false)? {
                    field if field == leaf.variable => continue,
                    field => builder.load(field),
                }
            };
            let place = leaf.place(builder, leaf.variable);
            builder.store(place, value);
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
        let field = self.field(builder, leaves, Group::StageIn, format!("attribute({location})"), true)?;
        for leaf in leaves.iter().filter(|leaf| leaf.variable != field) {
            let whole = builder.load(field);
            let (value, place) = (
                builder.slice(whole, leaf.component, builder.types.width(leaf.ty)),
                leaf.place(builder, leaf.variable),
            );
            builder.store(place, value);
        }
        Ok(())
    }

    pub(super) fn located_outputs(&mut self, builder: &mut Builder, variables: &[Value]) -> Result<()> {
        let (leaves, is_color) = (leaves(builder, variables)?, self.is(ExecutionModel::Fragment));
        for group in leaves.chunk_by(|a, b| is_color && (a.location, a.index) == (b.location, b.index)) {
            let (Leaf { location, index, .. }, span) = (&group[0], builder[group[0].variable].span);
            let attributes = match index {
                _ if self.is(ExecutionModel::GLCompute) => {
                    return Err(invalid!(span, "a compute shader has no outputs"));
                }
                _ if !is_color => group[0].user_attribute(),
                _ if *location >= MAX_COLORS => {
                    return Err(unsupported!(
                        span,
                        "an output is at location {location}, and Metal's last colour is {}",
                        MAX_COLORS - 1
                    ));
                }
                0 => format!("color({location})"),
                _ => format!("color({location}), index({index})"),
            };
            if group[0].is_invariant && !is_color {
                self.program.report.warn(span, "Metal can make only the position invariant, not this output");
            }
            let field = self.field(builder, group, Group::Output, attributes, is_color)?;
            for leaf in group.iter().filter(|leaf| leaf.variable != field) {
                copy_out(builder, leaf, field);
            }
        }
        Ok(())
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
