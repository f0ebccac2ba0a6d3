//! Parameters that the pipeline fills: `[[stage_in]]` and the built-in ones.

use spivot_ir::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass};
use spivot_ir::{Type, Value};

use super::Interface;
use super::attributes::wrong_type;
use super::built_ins::{self, Shape, Source, add_built_in, find_input, input_variable};
use super::leaves::{INTERPOLATIONS, Leaf, Location, Locations};
use crate::check::{Checked, Checker, Operand, ensure, fail};
use crate::library::widened;
use crate::ty::Ty;

const MAX_ATTRIBUTES: u32 = 31;

/// Where the value of a leaf comes from.
pub enum Input {
    Variable(Value),
    BuiltIn(Source),
    ClipDistance(u32),
    /// An interpolant has no value. Metal leaves a point size and an array of clip distances undefined.
    Nothing,
}

/// `None` if it has no attribute that names a built-in value of this stage.
pub fn built_in<'a>(c: &mut Checker<'a>, interface: &mut Interface, leaf: &Leaf<'a>) -> Checked<Option<Input>> {
    let found = leaf.attributes.names().find_map(|name| Some((name, find_input(name, interface.stage)?)));
    let Some((name, (mut source, shape))) = found else { return Ok(None) };
    let companions: &[&str] = match name {
        "position" => &["invariant", "center_no_perspective"],
        "sample_mask" => &["post_depth_coverage"],
        "barycentric_coord" => &["center_perspective", "center_no_perspective"],
        _ => &["flat"],
    };
    leaf.attributes.allow_only(c, &[&[name], companions], &format!("`[[{name}]]`"))?;
    if !shape.admits(leaf.ty) {
        return Err(wrong_type(c, leaf.ty, &format!("`[[{name}]]`"), leaf.span));
    }
    interface.claim(c, format!("`[[{name}]]`"), leaf)?;
    if shape == Shape::Extent {
        let width = *interface.extent_width.get_or_insert(leaf.ty.width());
        ensure!(
            c,
            width == leaf.ty.width(),
            leaf.span,
            "a kernel's positions and sizes must be all scalars, or all vectors of one length"
        );
    }
    if name == "barycentric_coord" && leaf.attributes.has("center_no_perspective") {
        source = Source::Variable(BuiltIn::BaryCoordNoPerspKHR);
    }
    if leaf.attributes.has("post_depth_coverage") {
        interface.modes.extend([ExecutionMode::EarlyFragmentTests, ExecutionMode::PostDepthCoverage]);
    }
    if source == Source::Variable(BuiltIn::SampleId) {
        // It makes the function run for each sample, even if it is never read.
        interface.is_per_sample = true;
        interface.variables.push(input_variable(c, BuiltIn::SampleId));
    }
    Ok(Some(Input::BuiltIn(source)))
}

/// One input for each leaf.
pub fn stage_in<'a>(c: &mut Checker<'a>, interface: &mut Interface, parameter: Leaf<'a>) -> Checked<Vec<Input>> {
    if interface.stage == ExecutionModel::GLCompute {
        return Err(c.unsupported(
            parameter.span,
            "`[[stage_in]]` is not supported in a kernel: Vulkan fetches only for vertices",
        ));
    }
    let is_indirect = matches!(parameter.ty, Ty::Pointer(_) | Ty::Reference(_));
    ensure!(c, !is_indirect, parameter.span, "a `[[stage_in]]` parameter must be passed by value");
    interface.claim(c, "`[[stage_in]]`".into(), &parameter)?;
    let mut leaves = Vec::new();
    parameter.flatten(c, &mut leaves)?;
    if interface.stage == ExecutionModel::Vertex {
        return leaves.iter().map(|leaf| vertex_attribute(c, interface, leaf)).collect();
    }
    let mut locations = Locations::new(c, &leaves)?;
    let inputs = leaves.iter().map(|leaf| fragment_input(c, interface, &mut locations, leaf)).collect();
    interface.varyings = locations.given;
    inputs
}

fn vertex_attribute<'a>(c: &mut Checker<'a>, interface: &mut Interface, leaf: &Leaf<'a>) -> Checked<Input> {
    let components = leaf.components(c, "an input of a vertex function")?;
    let Some(number) = leaf.attributes.number(c, "attribute", MAX_ATTRIBUTES)? else {
        return fail!(c, leaf.span, "an input of a vertex function needs an `[[attribute(n)]]`");
    };
    interface.claim(c, format!("`[[attribute({number})]]`"), leaf)?;
    let variable = leaf.add_variable(c, StorageClass::Input, components, Location::whole(number));
    interface.variables.push(variable);
    Ok(Input::Variable(variable))
}

pub fn refuse_colour_input(c: &mut Checker, leaf: &Leaf) -> Checked<()> {
    let text = "`[[color(n)]]` is not supported on an input: spivot does not read programmable blending";
    leaf.attributes.find("color").map_or(Ok(()), |attribute| Err(c.unsupported(attribute.span, text)))
}

fn fragment_input<'a>(
    c: &mut Checker<'a>,
    interface: &mut Interface,
    locations: &mut Locations,
    leaf: &Leaf<'a>,
) -> Checked<Input> {
    refuse_colour_input(c, leaf)?;
    if let Some(input) = built_in(c, interface, leaf)? {
        return Ok(input);
    }
    if leaf.attributes.has("point_size") || leaf.attributes.has("clip_distance") {
        return Ok(Input::Nothing);
    }
    let place = "an input of a fragment function";
    leaf.attributes.allow_only(c, &[&["user", "attribute", "stage_in"], &INTERPOLATIONS.map(|row| row.0)], place)?;
    if let Some(number) = leaf.clip_distance(c)? {
        interface.clip_distance_count = interface.clip_distance_count.max(number + 1);
        return Ok(Input::ClipDistance(number));
    }
    let mut stated = INTERPOLATIONS.iter().filter(|row| leaf.attributes.has(row.0)).map(|row| row.1);
    let (components, decorations): (_, &[Decoration]) = match leaf.ty {
        Ty::Interpolant(basic, count, true) if basic.is_float() => ((basic, count), &[]),
        Ty::Interpolant(basic, count, false) if basic.is_float() => ((basic, count), &[Decoration::NoPerspective]),
        _ => match leaf.components(c, place)? {
            floats if floats.0.is_float() => (floats, stated.next().unwrap_or(&[])),
            integers => (integers, stated.next().filter(|&it| it == [Decoration::Flat]).unwrap_or(&[Decoration::Flat])),
        },
    };
    ensure!(c, stated.next().is_none(), leaf.span, "an input is interpolated in one way");
    interface.is_per_sample |= decorations.contains(&Decoration::Sample);
    let location = locations.give(c, leaf, components.1)?;
    let member = leaf.path.last().copied().filter(|_| matches!(leaf.ty, Ty::Interpolant(..)));
    let variable = match member.and_then(|member| c.entry.interpolants.get(&member)) {
        Some(&(variable, earlier)) if earlier == location => variable,
        Some(_) => return Err(c.unsupported(leaf.span, "an interpolant is not supported at two locations")),
        None => leaf.add_variable(c, StorageClass::Input, components, location),
    };
    decorations.iter().for_each(|&decoration| c.b.decorate(variable, decoration, &[]));
    interface.variables.push(variable);
    c.entry.interpolants.extend(member.map(|member| (member, (variable, location))));
    Ok(if member.is_some() { Input::Nothing } else { Input::Variable(variable) })
}

/// The input that an interpolant stands for. Only the pipeline can make one, so its member tells which.
pub fn interpolant_variable(c: &Checker, interpolant: &Operand) -> Option<Value> {
    let step = interpolant.place()?.path.last()?;
    let Ty::Class(class) = step.whole else { return None };
    c.entry.interpolants.get(&(class, c.b.constant_u32(step.index)?)).map(|found| found.0)
}

/// Once all inputs are declared.
pub fn declare_clip_distances(c: &mut Checker, interface: &mut Interface) {
    interface.clip_distances = (interface.clip_distance_count > 0).then(|| {
        let ty = c.b.types.array(Type::F32, interface.clip_distance_count);
        add_built_in(c, BuiltIn::ClipDistance, StorageClass::Input, ty)
    });
}

/// The value of a parameter, from the inputs of its leaves.
pub fn read<'i>(
    c: &mut Checker,
    interface: &Interface,
    ty: Ty,
    inputs: &mut impl Iterator<Item = &'i Input>,
) -> Checked<Value> {
    if let Ty::Class(class) = ty {
        let fields = c.fields(class, interface.span)?;
        let members =
            fields.iter().map(|field| read(c, interface, field.ty.ty, inputs)).collect::<Checked<Vec<_>>>()?;
        return Ok(c.aggregate(ty, &members));
    }
    Ok(match (inputs.next(), ty.basic(), interface.clip_distances) {
        (Some(&Input::Variable(variable)), Some(basic), _) => {
            let wide = c.b.load(variable);
            c.convert(wide, widened(basic), basic)
        }
        (Some(&Input::BuiltIn(source)), ..) => built_ins::read(c, interface, source, ty),
        (Some(&Input::ClipDistance(number)), _, Some(array)) => {
            let element = c.b.access_part(array, number);
            c.b.load(element)
        }
        _ => {
            let ty = c.lower(ty);
            c.b.null(ty)
        }
    })
}
