//! Well-formed types, and complete layouts for those in buffers.

use super::describe::describe;
use super::grammar;
use super::rules::{INTS, Inst, value_type};
use super::scope::Scope;
use crate::spirv::{Capability, Class, Decoration, Dim, FPEncoding, StorageClass, Yields};
use crate::{
    Contents, EntitySet, Image, Length, MAX_TYPE_DEPTH, Module, Op, Place, Result, Scalar, Span, Stride, Type,
    TypeData, Value, invalid, over_limit, stack,
};

pub fn check(scope: &mut Scope) -> Result<()> {
    let (module, types) = (scope.module, &scope.module.types);
    // A fault in a declared type is in its plain twin too, and the twin has no place to report.
    let mut without_place = Ok(());
    for ty in types.all().filter(|&ty| ty > Type::F32) {
        match check_type(module, ty) {
            Ok(()) => {}
            Err(error) if types.span(ty) != Span::NONE => return Err(error.or_at(types.span(ty))),
            error => without_place = without_place.and(error),
        }
    }
    without_place?;

    let mut layouts = Layouts { module, complete: EntitySet::new() };
    let may_need_more = Contents::AGGREGATE | Contents::OTHER | Contents::PHYSICAL_POINTER;
    for ty in types.all().filter(|&ty| types.contains(ty, may_need_more)) {
        check_constants(scope, ty)?;
        if let Some(pointer) = types.as_pointer(ty)
            && pointer.space == StorageClass::PhysicalStorageBuffer
            && types.as_struct(pointer.pointee).is_some()
        {
            layouts.check(pointer.pointee).map_err(|error| error.or_at(types.span(ty)))?;
        }
    }
    for &global in &module.globals {
        if let Some(pointer) = module.pointer_type(global)
            && module[global].place == Place::Global
            && matches!(pointer.space, StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant)
        {
            layouts.check_block(pointer.pointee).map_err(|error| error.or_at(module[global].span))?;
        }
    }
    Ok(())
}

/// A constant is checked where it is first used, and a type may be its only use.
fn check_constants(scope: &mut Scope, ty: Type) -> Result<()> {
    let module = scope.module;
    let mut check = |value: Value| match module[value].place {
        Place::Constant => scope.refer_to(value, module.types.span(ty)),
        _ => Ok(()),
    };
    match module.types[ty] {
        TypeData::Array { length, stride, .. } => {
            if let Length::Spec(count) = length {
                check(count)?;
            }
            if let Stride::Spec(bytes) = stride { check(bytes) } else { Ok(()) }
        }
        TypeData::Other { declaration, .. } => module.args(declaration).iter().copied().try_for_each(check),
        _ => Ok(()),
    }
}

/// The caller gives the error its place.
macro_rules! require {
    ($holds:expr, $($format:tt)+) => {
        if $holds { Ok(()) } else { Err(invalid!(Span::NONE, $($format)+)) }
    };
}

fn check_type(module: &Module, ty: Type) -> Result<()> {
    let types = &module.types;
    if types.depth(ty) > MAX_TYPE_DEPTH {
        return Err(over_limit!(Span::NONE, "a type is nested more than {MAX_TYPE_DEPTH} deep"));
    }
    stack::allow(types.depth(ty) as usize)?;
    match types[ty] {
        TypeData::Scalar(scalar) => {
            require!(is_known_width(scalar), "there is no such type as {} of {} bits", kind_of(scalar), scalar.bits())
        }
        TypeData::Vector { element, count, .. } => {
            require!(matches!(types[element], TypeData::Scalar(_)), "the components of a vector must be scalars")?;
            require!(is_vector_width(module, count), "a vector cannot have {count} components")
        }
        TypeData::Matrix { column, count, .. } => {
            let is_column = matches!(types[column], TypeData::Vector { count: 2..=4, stride: None, .. })
                && types.scalar_of(column).is_some_and(Scalar::is_float);
            require!(is_column, "the columns of a matrix must be vectors of 2 to 4 floats")?;
            require!((2..=4).contains(&count), "a matrix cannot have {count} columns")
        }
        TypeData::Array { element, length, stride } => {
            check_part(module, ty, element, false)?;
            require!(length != Length::Fixed(0), "an array cannot have length 0")?;
            let is_integer = |size| is_integer_constant(module, size);
            require!(
                !matches!(length, Length::Spec(size) if !is_integer(size)),
                "a length must be an integer constant"
            )?;
            require!(!matches!(stride, Stride::Spec(size) if !is_integer(size)), "a stride must be an integer constant")
        }
        TypeData::Struct(_) => {
            let mut from_last = types.members(ty).iter().rev().enumerate();
            from_last.try_for_each(|(position, member)| check_part(module, ty, member.ty, position == 0))
        }
        TypeData::Pointer(pointer) => {
            let is_physical = pointer.space == StorageClass::PhysicalStorageBuffer;
            let holds_logical = is_physical && types.contains(pointer.pointee, Contents::LOGICAL_POINTER);
            require!(!holds_logical, "a physical pointer cannot lead to a logical one")?;
            let is_known = pointer.space <= StorageClass::StorageBuffer || pointer.space.info().is_some();
            require!(is_known, "{} is not a storage class", pointer.space)
        }
        TypeData::Image(image) => check_image(module, image),
        TypeData::SampledImage(inner) => {
            let can_be_sampled = matches!(types[inner], TypeData::Image(Image { sampled: 0 | 1, .. }));
            require!(can_be_sampled, "a sampled image must be made of an image that can be sampled")
        }
        TypeData::Other { declaration, element } => check_declaration(module, declaration, element),
        TypeData::Void | TypeData::Sampler => Ok(()),
    }
}

fn check_declaration(module: &Module, declaration: Value, element: Type) -> Result<()> {
    let inst = Inst::new(module, declaration, Span::NONE);
    let has_own_form = inst.op <= Op::TypeFunction || inst.op == Op::TypeUntypedPointerKHR;
    match inst.op.info().filter(|info| info.class == Class::Type && info.yields == Yields::Untyped && !has_own_form) {
        Some(info) => grammar::check(&inst, info)?,
        None => return require!(false, "{} declares no type of an extension", inst.op),
    }
    let is_early = |&arg: &Value| {
        matches!(module[arg].place, Place::Constant | Place::Spec)
            && !matches!(module[arg].op, Op::FunctionRef | Op::Text)
    };
    require!(inst.args.iter().all(is_early), "the operands of a type must be types and constants")?;
    let first = inst.args.first().map(|&first| module[first]).filter(|first| first.op == Op::TypeRef);
    require!(element == first.map_or(Type::VOID, |first| first.ty), "the element of a type is its first operand")?;
    let is_fit = match (inst.op, module.types[element]) {
        (Op::TypeNodePayloadArrayAMDX, TypeData::Struct(_)) => !module.types.contains(element, Contents::HANDLE),
        (Op::TypeNodePayloadArrayAMDX, _) => false,
        (_, data) => matches!(data, TypeData::Void | TypeData::Scalar(_)),
    };
    require!(is_fit, "an {} cannot be made of {}", inst.op, describe(module, element))
}

fn kind_of(scalar: Scalar) -> &'static str {
    if scalar.is_int() { "an integer" } else { "a float" }
}

fn is_known_width(scalar: Scalar) -> bool {
    match scalar {
        Scalar::Bool => true,
        Scalar::Int { bits, .. } => matches!(bits, 8 | 16 | 32 | 64),
        Scalar::Float { bits, encoding: None } => matches!(bits, 16 | 32 | 64),
        Scalar::Float { bits, encoding: Some(FPEncoding::BFloat16KHR) } => bits == 16,
        Scalar::Float { bits, encoding: Some(FPEncoding::Float6E2M3EXT | FPEncoding::Float6E3M2EXT) } => bits == 6,
        Scalar::Float { bits, encoding: Some(FPEncoding::Float4E2M1EXT) } => bits == 4,
        Scalar::Float { bits, encoding: Some(_) } => bits == 8,
    }
}

fn is_vector_width(module: &Module, count: u32) -> bool {
    let declares = |capability| module.origin.capabilities.contains(&capability);
    match count {
        0 => false,
        2..=4 => true,
        _ => declares(Capability::LongVectorEXT) || matches!(count, 8 | 16) && declares(Capability::Vector16),
    }
}

pub fn is_integer_constant(module: &Module, value: Value) -> bool {
    matches!(module[value].place, Place::Constant | Place::Spec)
        && INTS.width(1).accepts(&module.types, value_type(module, value))
}

fn check_part(module: &Module, whole: Type, part: Type, is_last_member: bool) -> Result<()> {
    let types = &module.types;
    require!(part != Type::VOID, "a member or an element cannot be void")?;
    // Depths that fall are what bounds every walk over a type.
    require!(types.depth(part) < types.depth(whole), "a type contains a struct that is not defined before it")?;
    let is_runtime_array = matches!(types[part], TypeData::Array { length: Length::Runtime, .. });
    require!(is_last_member || !is_runtime_array, "a runtime array can only be the last member of a struct")
}

fn check_image(module: &Module, image: Image) -> Result<()> {
    let is_numeric = matches!(module.types[image.texel], TypeData::Scalar(scalar) if scalar != Scalar::Bool);
    require!(is_numeric, "the texels of an image must be made of integers or floats")?;
    let is_in_range = image.depth.max(image.sampled).max(image.access.unwrap_or(0)) <= 2
        && image.dim.info().is_some()
        && image.format.info().is_some();
    require!(is_in_range, "an operand of an image type is out of range")?;
    require!(image.dim != Dim::SubpassData || image.sampled == 2, "a subpass input cannot be sampled")
}

struct Layouts<'a> {
    module: &'a Module,
    complete: EntitySet<Type>,
}

impl Layouts<'_> {
    /// The arrays around a block are of descriptors, and have no layout.
    fn check_block(&mut self, pointee: Type) -> Result<()> {
        let block = self.module.types.innermost_element(pointee);
        match self.module.types[block] {
            TypeData::Struct(_) => self.check(block),
            TypeData::Void | TypeData::Other { .. } => Ok(()),
            _ => Err(invalid!(Span::NONE, "a buffer is {} where a struct is needed", describe(self.module, block))),
        }
    }

    fn check(&mut self, ty: Type) -> Result<()> {
        if self.complete.contains(ty) {
            return Ok(());
        }
        let (module, types) = (self.module, &self.module.types);
        let verdict = match types[ty] {
            TypeData::Matrix { layout, .. } => require!(layout.is_some(), "a matrix in a buffer has no MatrixStride"),
            TypeData::Array { stride: Stride::None, .. } => require!(false, "an array in a buffer has no ArrayStride"),
            TypeData::Array { element, .. } => self.check(element),
            TypeData::Struct(_) => types.members(ty).iter().enumerate().try_for_each(|(index, member)| {
                let is_placed = member.offset.is_some() || module.has(member.decorations, Decoration::OffsetIdEXT);
                require!(is_placed, "member {index} of {} in a buffer has no Offset", describe(module, ty))?;
                self.check(member.ty)
            }),
            _ => Ok(()),
        };
        self.complete.insert(ty);
        verdict.map_err(|error| error.or_at(types.span(ty)))
    }
}

#[cfg(test)]
mod tests {
    use crate::validate::testing::check_module;

    #[test]
    fn types_are_well_formed() {
        check_module("struct $S { `u16~u24` }", "an integer of 24 bits");
        check_module("struct $S { `vec4<f32>~vec8<f32>` }", "cannot have 8 components");
        check_module("capability `Vector16~Shader`\nstruct $S { vec8<f32> }", "cannot have 8 components");
        check_module("struct $S { mat2x2<`f16~u32`> }", "vectors of 2 to 4 floats");
        check_module("struct $S { array<`u32~void`, 2> }", "cannot be void");
        check_module("struct $S { array<u32, `1~0`> }", "length 0");
        check_module("struct $S { `u32, array<u32>~array<u32>, u32` }", "only be the last member");
        check_module(
            "spec %n: `u32~f32` = SpecConstant 1\nstruct $S { array<u32, %n> }",
            "a length must be an integer",
        );
        check_module("struct $S { image<f32, 2D, depth `2~3`> }", "out of range");
        check_module("struct $S { sampled<image<f32, 2D, sampled `1~2`>> }", "that can be sampled");
    }

    #[test]
    fn buffers_have_a_complete_layout() {
        check_module(
            "struct $S { u32 `offset 0~` }\nglobal %g: ptr<Uniform, array<$S, 2>> = Variable",
            "has no Offset",
        );
        check_module(
            "struct $S { array<u32`, stride 4~`> offset 0 }\nglobal %g: ptr<StorageBuffer, $S> = Variable",
            "no ArrayStride",
        );
        check_module(
            "struct $S { mat2x2<f32`, stride 8~`> offset 0 }\nstruct $T { ptr<PhysicalStorageBuffer, $S> }",
            "no MatrixStride",
        );
        check_module("global %g: ptr<`Private~PushConstant`, u32> = Variable", "a struct is needed");
    }
}
