//! Types in words, for messages.

use crate::{Length, Module, Scalar, Stride, Type, TypeData};

/// A noun with its article: "a vector of 3 32-bit floats".
#[cold]
pub fn describe(module: &Module, ty: Type) -> String {
    let inner = |ty| describe(module, ty);
    match module.types[ty] {
        TypeData::Void => "void".into(),
        TypeData::Scalar(scalar) => with_article(&scalar_noun(scalar)),
        TypeData::Vector { element, count, stride } => {
            let strided = if stride.is_some() { "strided " } else { "" };
            format!("a {strided}vector of {count} {}", plural(module, element))
        }
        TypeData::Matrix { column, count, layout } => {
            let (rows, components) = (module.types.width(column), plural(module, module.types.component(column)));
            let order = layout.map_or("", |layout| if layout.row_major { "row-major " } else { "column-major " });
            format!("a {order}matrix of {count} columns of {rows} {components}")
        }
        TypeData::Array { element, length, stride } => {
            let stride =
                if let Stride::Bytes(bytes) = stride { format!(" with stride {bytes}") } else { String::new() };
            match length {
                Length::Fixed(count) => format!("an array{stride} of {count} elements, each {}", inner(element)),
                Length::Spec(_) => format!("an array{stride} of specialised length, each element {}", inner(element)),
                Length::Runtime => format!("a runtime array{stride}, each element {}", inner(element)),
            }
        }
        TypeData::Struct(_) => match module.types.as_struct(ty).map(|definition| module.str(definition.name)) {
            None | Some("") => "a struct".into(),
            Some(name) => format!("the struct `{name}`"),
        },
        TypeData::Pointer(pointer) if pointer.pointee == Type::VOID => format!("an untyped {} pointer", pointer.space),
        TypeData::Pointer(pointer) => {
            let stride = pointer.stride.map(|bytes| format!(" with stride {bytes}")).unwrap_or_default();
            format!("a pointer{stride} into {} to {}", pointer.space, inner(pointer.pointee))
        }
        TypeData::Image(_) => "an image".into(),
        TypeData::Sampler => "a sampler".into(),
        TypeData::SampledImage(_) => "a sampled image".into(),
        TypeData::Other { declaration, .. } => format!("an {}", module[declaration].op),
    }
}

/// "is A where B is needed".
#[cold]
pub fn mismatch(module: &Module, found: Type, needed: Type) -> String {
    let (found, needed) = (describe(module, found), describe(module, needed));
    if found == needed {
        format!("is {found}, but not of the type that is needed")
    } else {
        format!("is {found} where {needed} is needed")
    }
}

pub fn with_article(noun: &str) -> String {
    format!("{} {noun}", if noun.starts_with(['8', 'i']) { "an" } else { "a" })
}

fn scalar_noun(scalar: Scalar) -> String {
    match scalar {
        Scalar::Bool => "boolean".into(),
        Scalar::Int { bits, signed } => format!("{bits}-bit {}signed integer", if signed { "" } else { "un" }),
        Scalar::Float { bits, encoding: None } => format!("{bits}-bit float"),
        Scalar::Float { encoding: Some(encoding), .. } => format!("{encoding} float"),
    }
}

fn plural(module: &Module, component: Type) -> String {
    match module.types[component] {
        TypeData::Scalar(scalar) => scalar_noun(scalar) + "s",
        _ => "components".into(),
    }
}
