//! The types of values.

use std::borrow::Cow;
use std::rc::Rc;

use spivot_backend_text::{Name, Precedence, with_number};
use spivot_ir::spirv::{FPEncoding, StorageClass};
use spivot_ir::{Contents, Length, Op, Scalar, Span, Type, TypeData, Value, unsupported};

use super::pointers::pointer_type;
use super::{Printer, blocks, fail, hoist, require};
use crate::features::{self as has, Feature};
use crate::images::type_name;
use crate::reserved::is_reserved_for_members;

/// The scalar's name, the prefix of its vectors and matrices, and what it needs.
#[rustfmt::skip]
fn spelling(scalar: Scalar) -> Option<(&'static str, &'static str, &'static Feature)> {
    Some(match scalar {
        Scalar::Bool => ("bool", "b", &has::ALWAYS),
        Scalar::Int { bits: 32, signed: true } => ("int", "i", &has::ALWAYS),
        Scalar::Int { bits: 32, signed: false } => ("uint", "u", &has::UNSIGNED),
        Scalar::Int { bits: 8, signed: true } => ("int8_t", "i8", &has::INT8),
        Scalar::Int { bits: 8, signed: false } => ("uint8_t", "u8", &has::INT8),
        Scalar::Int { bits: 16, signed: true } => ("int16_t", "i16", &has::INT16),
        Scalar::Int { bits: 16, signed: false } => ("uint16_t", "u16", &has::INT16),
        Scalar::Int { bits: 64, signed: true } => ("int64_t", "i64", &has::INT64),
        Scalar::Int { bits: 64, signed: false } => ("uint64_t", "u64", &has::INT64),
        Scalar::Float { bits: 32, encoding: None } => ("float", "", &has::ALWAYS),
        Scalar::Float { bits: 64, encoding: None } => ("double", "d", &has::DOUBLE),
        Scalar::Float { bits: 16, encoding: None } => ("float16_t", "f16", &has::FLOAT16),
        Scalar::Float { encoding: Some(encoding), .. } => match encoding {
            FPEncoding::BFloat16KHR => ("bfloat16_t", "bf16", &has::BFLOAT16),
            FPEncoding::Float8E5M2EXT => ("floate5m2_t", "fe5m2", &has::FLOAT_E5M2),
            FPEncoding::Float8E4M3EXT => ("floate4m3_t", "fe4m3", &has::FLOAT_E4M3),
            FPEncoding::Float6E3M2EXT => ("floate3m2_t", "fe3m2", &has::FLOAT_E3M2),
            FPEncoding::Float6E2M3EXT => ("floate2m3_t", "fe2m3", &has::FLOAT_E2M3),
            FPEncoding::Float4E2M1EXT => ("floate2m1_t", "fe2m1", &has::FLOAT_E2M1),
            FPEncoding::Float8UnsignedE8M0EXT => ("floatue8m0_t", "fue8m0", &has::FLOAT_UE8M0),
            FPEncoding::MXInt8EXT => ("floatmxint8_t", "fmxint8", &has::FLOAT_MXINT8),
            _ => return None,
        },
        _ => return None,
    })
}

/// The name and the prefix, once what the scalar needs has been asked for.
fn scalar_names(printer: &mut Printer, scalar: Scalar) -> (&'static str, &'static str) {
    let Some((name, prefix, feature)) = spelling(scalar) else {
        fail(printer, unsupported!(Span::NONE, "GLSL has no such number of {} bits", scalar.bits()));
        return ("", "");
    };
    require(printer, feature);
    (name, prefix)
}

/// A vector, or a scalar if there is no count.
pub fn numeric_type(printer: &mut Printer, scalar: Scalar, count: Option<u32>) {
    let (name, prefix) = scalar_names(printer, scalar);
    match count {
        None => printer.text(name),
        Some(count @ 2..=4) => {
            printer.out.extend([prefix, "vec"]);
            printer.number(count);
        }
        Some(count) => {
            require(printer, &has::LONG_VECTORS);
            printer.out.extend(["vector<", name, ", "]);
            printer.number(count);
            printer.out.push('>');
        }
    }
}

pub fn value_type(printer: &mut Printer, ty: Type) {
    element_type(printer, ty);
    dimensions(printer, ty);
}

/// `T name[N]`.
pub fn typed_name(printer: &mut Printer, ty: Type, name: Name) {
    element_type(printer, ty);
    printer.out.push(' ');
    printer.write_name(name);
    dimensions(printer, ty);
}

pub fn dimensions(printer: &mut Printer, mut ty: Type) {
    while let TypeData::Array { element, length, .. } = printer.module.types[ty] {
        if matches!(printer.module.types[element], TypeData::Array { .. }) {
            require(printer, &has::ARRAYS_OF_ARRAYS);
        }
        dimension(printer, length);
        ty = element;
    }
}

pub fn dimension(printer: &mut Printer, length: Length) {
    printer.out.push('[');
    match length {
        Length::Fixed(count) => printer.number(count),
        Length::Spec(count) => type_argument(printer, count),
        Length::Runtime => {}
    }
    printer.out.push(']');
}

fn type_argument(printer: &mut Printer, value: Value) {
    let module = printer.module;
    if printer.dialect.computed.contains(value) {
        let (requirements, span) = (&printer.dialect.program.requirements, module[value].span);
        let reason = "a type depends on this, which is not a constant expression in GLSL";
        let error = if requirements.target.has(&has::INTEGER_OPERATORS) {
            unsupported!(span, "{reason}")
        } else {
            let what = format!("{reason}: a constant remainder or bitwise operator");
            requirements.refusal(&what, &has::INTEGER_OPERATORS).or_at(span)
        };
        fail(printer, error);
    }
    match module.constant_u32(value).filter(|_| module[value].ty != Type::BOOL) {
        Some(number) => printer.number(number),
        None if module.types.scalar_of(module[value].ty).is_some_and(|it| it.is_int() && it.bits() != 32)
            && module[value].op != Op::TypeRef =>
        {
            printer.text("uint(");
            printer.value(value, Precedence::Any);
            printer.out.push(')');
        }
        None => printer.value(value, Precedence::Postfix),
    }
}

/// What is left of a type without its array dimensions.
pub fn element_type(printer: &mut Printer, ty: Type) {
    // Most types are these.
    match printer.module.types[ty] {
        _ if ty == Type::F32 => printer.text("float"),
        _ if ty == Type::I32 => printer.text("int"),
        TypeData::Vector { element: Type::F32, count: count @ 2..=4, .. } => {
            printer.text("vec");
            printer.number(count);
        }
        _ => any_element_type(printer, ty),
    }
}

fn any_element_type(printer: &mut Printer, ty: Type) {
    let (module, types) = (printer.module, &printer.module.types);
    let ty = types.innermost_element(ty);
    let scalar = types.scalar_of(ty).unwrap_or(Scalar::Bool);
    match types[ty] {
        TypeData::Void | TypeData::Array { .. } => printer.text("void"),
        TypeData::Scalar(_) => numeric_type(printer, scalar, None),
        TypeData::Vector { count, .. } => numeric_type(printer, scalar, Some(count)),
        TypeData::Matrix { column, count, .. } => {
            let (_, prefix) = scalar_names(printer, scalar);
            if !matches!(prefix, "" | "d" | "f16") || count.max(types.width(column)) > 4 {
                fail(printer, unsupported!(types.span(ty), "GLSL has no matrix of this size or component"));
            }
            printer.out.extend([prefix, "mat"]);
            printer.number(count);
            if types.width(column) != count {
                require(printer, &has::NON_SQUARE_MATRICES);
                printer.out.push('x');
                printer.number(types.width(column));
            }
        }
        TypeData::Struct(_) => struct_type(printer, types.plain(ty)),
        TypeData::Pointer(pointer)
            if pointer.space == StorageClass::PhysicalStorageBuffer && pointer.pointee != Type::VOID =>
        {
            blocks::reference_type(printer, pointer.pointee)
        }
        TypeData::Pointer(pointer)
            if matches!(pointer.space, StorageClass::StorageBuffer | StorageClass::Workgroup) =>
        {
            pointer_type(printer, ty, pointer)
        }
        TypeData::Pointer(_) => fail(printer, unsupported!(Span::NONE, "GLSL cannot keep this pointer as a value")),
        TypeData::Sampler => {
            require(printer, &has::SEPARATE_SAMPLERS);
            printer.text("sampler");
        }
        TypeData::Image(_) | TypeData::SampledImage(_) => {
            let is_combined = matches!(types[ty], TypeData::SampledImage(_));
            match types.as_image(ty).map(|image| type_name(module, &mut printer.dialect.program, image, is_combined)) {
                Some(Err(error)) => fail(printer, error),
                name => printer.out.extend(name.and_then(Result::ok)),
            }
        }
        TypeData::Other { declaration, element } => extension_type(printer, declaration, element),
    }
}

fn extension_type(printer: &mut Printer, declaration: Value, element: Type) {
    let (module, program) = (printer.module, &printer.dialect.program);
    let (mut args, scalar) = (module.args(declaration), module.types.scalar_of(element));
    let mut leading = None;
    let (name, feature) = match module[declaration].op {
        Op::TypeAccelerationStructureKHR if program.is_nv_ray_tracing => {
            ("accelerationStructureNV", &has::RAY_TRACING_NV)
        }
        Op::TypeAccelerationStructureKHR if program.is_ray_tracing() => ("accelerationStructureEXT", &has::RAY_TRACING),
        Op::TypeAccelerationStructureKHR => ("accelerationStructureEXT", &has::RAY_QUERY),
        Op::TypeRayQueryKHR => ("rayQueryEXT", &has::RAY_QUERY),
        Op::TypeHitObjectNV => ("hitObjectNV", &has::HIT_OBJECTS_NV),
        Op::TypeHitObjectEXT => ("hitObjectEXT", &has::HIT_OBJECTS),
        Op::TypeCooperativeMatrixKHR => ("coopmat", &has::COOPERATIVE_MATRICES),
        Op::TypeCooperativeMatrixNV => {
            scalar.into_iter().for_each(|scalar| _ = scalar_names(printer, scalar));
            (leading, args) = (scalar.map(Scalar::bits), args.get(1..).unwrap_or(&[]));
            match scalar {
                Some(Scalar::Int { signed: true, .. }) => ("icoopmatNV", &has::INTEGER_MATRICES_NV),
                Some(Scalar::Int { .. }) => ("ucoopmatNV", &has::INTEGER_MATRICES_NV),
                _ => ("fcoopmatNV", &has::COOPERATIVE_MATRICES_NV),
            }
        }
        Op::TypeVectorIdEXT
            if module.origin.capabilities.contains(&spivot_ir::spirv::Capability::CooperativeVectorNV) =>
        {
            ("coopvecNV", &has::COOPERATIVE_VECTORS)
        }
        Op::TypeVectorIdEXT => ("vector", &has::LONG_VECTORS),
        Op::TypeTensorLayoutNV => ("tensorLayoutNV", &has::COOPERATIVE_MATRICES_2),
        Op::TypeTensorViewNV => ("tensorViewNV", &has::COOPERATIVE_MATRICES_2),
        Op::TypeTensorARM if args.len() == 2 => {
            require(printer, &has::TENSORS);
            let Some(Scalar::Float { encoding: Some(encoding), .. }) = scalar else {
                return generic_type(printer, "tensorARM", None, args);
            };
            match encoding {
                FPEncoding::BFloat16KHR => ("tensorARM", &has::BFLOAT16_TENSORS),
                FPEncoding::Float8E5M2EXT => ("tensorARM", &has::E5M2_TENSORS),
                _ => ("tensorARM", &has::E4M3_TENSORS),
            }
        }
        op => return fail(printer, unsupported!(Span::NONE, "this {op} is not supported for GLSL")),
    };
    require(printer, feature);
    generic_type(printer, name, leading, args);
}

fn generic_type(printer: &mut Printer, name: &str, leading: Option<u32>, args: &[Value]) {
    printer.text(name);
    if !args.is_empty() {
        printer.out.push('<');
        printer.out.extend(leading.map(|number| format!("{number}, ")));
        printer.list(args, |printer, &arg| type_argument(printer, arg));
        printer.out.push('>');
    }
}

fn struct_type(printer: &mut Printer, ty: Type) {
    if printer.dialect.struct_names[ty] == Name::None {
        let module = printer.module;
        if module.types.contains(ty, Contents::HANDLE | Contents::RUNTIME_ARRAY) {
            let message = "a struct in GLSL can hold neither an image or a sampler nor an array of unknown length";
            fail(printer, unsupported!(module.types.span(ty), "{message}"));
        }
        let name = claim_type_name(printer, ty, "", "Struct");
        printer.dialect.struct_names[ty] = name;
        let names = member_names(printer, ty);
        declare_struct(printer, name, module.types.members(ty).iter().zip(&*names), |printer, (member, &name)| {
            typed_name(printer, member.ty, name)
        });
    }
    printer.write_name(printer.dialect.struct_names[ty]);
}

/// A name at file scope after that of the struct.
pub fn claim_block_name(printer: &mut Printer, ty: Type, suffix: &str, fallback: &str) -> Name {
    let module = printer.module;
    let own = printer.names.legalize(module.types.as_struct(ty).map_or("", |definition| module.str(definition.name)));
    printer.names.claim_outermost(&(if own.is_empty() { Cow::from(fallback) } else { own } + suffix), fallback)
}

/// `claim_block_name` for a struct or a buffer reference, whose name is one of a type.
pub fn claim_type_name(printer: &mut Printer, ty: Type, suffix: &str, fallback: &str) -> Name {
    let module = printer.module;
    let own = module.types.as_struct(ty).map(|definition| printer.names.legalize(module.str(definition.name)));
    let is_taken = suffix.is_empty() && own.is_some_and(|own| crate::reserved::may_be_layout_name(&own));
    claim_block_name(printer, ty, if is_taken { "Type" } else { suffix }, fallback)
}

pub fn declare_struct<T>(
    printer: &mut Printer,
    name: Name,
    members: impl ExactSizeIterator<Item = T>,
    write: impl FnMut(&mut Printer, T),
) {
    hoist(printer, |printer| {
        printer.text("struct ");
        printer.write_name(name);
        member_list(printer, members, write);
    });
}

/// The braces and what is in them. GLSL allows no empty ones.
pub fn member_list<T>(
    printer: &mut Printer,
    members: impl ExactSizeIterator<Item = T>,
    mut write: impl FnMut(&mut Printer, T),
) {
    printer.text(if members.len() == 0 { " {\n    int unused;\n" } else { " {\n" });
    for member in members {
        printer.text("    ");
        write(printer, member);
        printer.text(";\n");
    }
    printer.out.push('}');
}

/// None of them starts with an underscore, which leaves such names for padding.
pub fn member_names(printer: &mut Printer, ty: Type) -> Rc<[Name]> {
    if let Some(known) = &printer.dialect.member_names[ty] {
        return known.clone();
    }
    let module = printer.module;
    printer.names.start_members();
    let name = |(index, member): (usize, &spivot_ir::Member)| {
        let mut text = printer.names.legalize(module.str(member.name));
        if text.is_empty() {
            text = with_number("m", index, "").into();
        }
        loop {
            match printer.names.claim_member(&text) {
                Some(name) if !is_reserved_for_members(&text) => return name,
                _ => text = format!("{}_{index}", text.trim_end_matches('_')).into(),
            }
        }
    };
    let names: Rc<[Name]> = module.types.members(ty).iter().enumerate().map(name).collect();
    printer.dialect.member_names[ty] = Some(names.clone());
    names
}

pub fn member_name(printer: &mut Printer, ty: Type, index: u32) {
    if printer.dialect.member_names[ty].is_none() {
        member_names(printer, ty);
    }
    let names = printer.dialect.member_names[ty].as_deref().unwrap_or_default();
    printer.write_name(names.get(index as usize).copied().unwrap_or_default());
}
