//! Turns the IR's types into the reflection's.

use spivot_ir::spirv::{Decoration, ImageFormat};
use spivot_ir::{Decorations, Length, Module, Scalar, SecondaryMap, Stride, Substitution, Type, TypeData, Value};

use super::{DataType, Struct, Variable};

const QUALIFIERS: [(Decoration, &str); 8] = [
    (Decoration::Flat, "flat"),
    (Decoration::NoPerspective, "no_perspective"),
    (Decoration::Centroid, "centroid"),
    (Decoration::Sample, "sample"),
    (Decoration::Patch, "patch"),
    (Decoration::PerPrimitiveEXT, "per_primitive"),
    (Decoration::PerVertexKHR, "per_vertex"),
    (Decoration::Invariant, "invariant"),
];

pub fn scalar_name(scalar: Scalar) -> String {
    match scalar {
        Scalar::Bool => "bool".into(),
        Scalar::Int { bits, signed } => format!("{}{bits}", if signed { "i" } else { "u" }),
        Scalar::Float { bits: 16, encoding: Some(_) } => "bf16".into(),
        Scalar::Float { encoding: Some(encoding), .. } => encoding.to_string(),
        Scalar::Float { bits, .. } => format!("f{bits}"),
    }
}

/// Structs go in a table: pointers make them recursive, and nested ones would grow exponentially if written in place.
pub struct Describer<'a> {
    module: &'a Module,
    defaults: &'a Substitution,
    listed: Vec<Type>,
    indices: SecondaryMap<Type, Option<usize>>,
    sizes: SecondaryMap<Type, Option<Option<u64>>>,
}

impl<'a> Describer<'a> {
    pub fn new(module: &'a Module, defaults: &'a Substitution) -> Describer<'a> {
        Describer { module, defaults, listed: Vec::new(), indices: SecondaryMap::new(), sizes: SecondaryMap::new() }
    }

    /// An integer, with specialisation constants at their defaults.
    pub fn number(&self, value: Value) -> Option<u32> {
        self.module.constant_u32(self.defaults.get(value).unwrap_or(value))
    }

    fn length(&self, length: Length) -> Option<u32> {
        match length {
            Length::Fixed(count) => Some(count),
            Length::Spec(count) => self.number(count),
            Length::Runtime => None,
        }
    }

    pub fn data_type(&mut self, ty: Type) -> DataType {
        let types = &self.module.types;
        let scalar = |ty| types.scalar_of(ty).map_or_else(|| "void".into(), scalar_name);
        match types[ty] {
            TypeData::Scalar(_) => DataType::Scalar { scalar: scalar(ty) },
            TypeData::Vector { count, .. } => DataType::Vector { scalar: scalar(ty), length: count },
            TypeData::Matrix { column, count, layout } => DataType::Matrix {
                scalar: scalar(ty),
                columns: count,
                rows: types.width(column),
                stride: layout.map(|layout| layout.stride),
                row_major: layout.is_some_and(|layout| layout.row_major),
            },
            TypeData::Array { element, length, stride } => DataType::Array {
                element: Box::new(self.data_type(element)),
                length: self.length(length),
                specialized: matches!(length, Length::Spec(_)),
                stride: if let Stride::Bytes(bytes) = stride { Some(bytes) } else { None },
            },
            TypeData::Struct(_) => DataType::Struct {
                index: *self.indices[ty].get_or_insert_with(|| {
                    self.listed.push(ty);
                    self.listed.len() - 1
                }),
            },
            TypeData::Pointer(pointer) => DataType::Pointer { pointee: Box::new(self.data_type(pointer.pointee)) },
            TypeData::SampledImage(image) => self.data_type(image),
            TypeData::Image(image) => DataType::Image {
                scalar: scalar(image.texel),
                dimension: image.dim.to_string(),
                arrayed: image.arrayed,
                multisampled: image.multisampled,
                depth: image.depth == 1,
                format: (image.format != ImageFormat::Unknown).then(|| image.format.to_string()),
            },
            TypeData::Void | TypeData::Sampler | TypeData::Other { .. } => DataType::Opaque,
        }
    }

    pub fn variable(&mut self, name: &str, ty: Type, decorations: Decorations) -> Variable {
        let module = self.module;
        let qualifiers = QUALIFIERS.iter().filter(|row| module.has(decorations, row.0));
        Variable {
            name: name.into(),
            offset: None,
            location: module.decoration(decorations, Decoration::Location),
            component: module.decoration(decorations, Decoration::Component),
            index: module.decoration(decorations, Decoration::Index),
            built_in: module.built_in(decorations).map(|built_in| built_in.to_string()),
            qualifiers: qualifiers.map(|row| row.1.into()).collect(),
            used: None,
            ty: self.data_type(ty),
        }
    }

    /// The table that the types described so far refer to.
    pub fn into_structs(mut self) -> Vec<Struct> {
        let (module, mut structs) = (self.module, Vec::new());
        while let Some(&ty) = self.listed.get(structs.len()) {
            let name = module.types.as_struct(ty).map_or("", |definition| module.str(definition.name)).into();
            let members = module.types.members(ty).iter().map(|member| Variable {
                offset: member.offset,
                ..self.variable(module.str(member.name), member.ty, member.decorations)
            });
            structs.push(Struct { name, members: members.collect(), size: self.size(ty) });
        }
        structs
    }

    /// `None` without a layout.
    fn size(&mut self, ty: Type) -> Option<u64> {
        if let Some(known) = self.sizes[ty] {
            return known;
        }
        let types = &self.module.types;
        let times = |a: u32, b: u32| u64::from(a) * u64::from(b);
        let size = match types[ty] {
            TypeData::Scalar(_) | TypeData::Vector { .. } => Some(times(types.scalar_of(ty)?.bytes(), types.width(ty))),
            TypeData::Matrix { column, count, layout: Some(layout) } => {
                Some(times(layout.stride, if layout.row_major { types.width(column) } else { count }))
            }
            TypeData::Array { length: Length::Runtime, .. } => Some(0),
            TypeData::Array { length, stride: Stride::Bytes(stride), .. } => Some(times(stride, self.length(length)?)),
            TypeData::Struct(_) => types.members(ty).iter().try_fold(0, |end: u64, member| {
                Some(end.max(u64::from(member.offset?).saturating_add(self.size(member.ty)?)))
            }),
            TypeData::Pointer(_) => Some(8),
            _ => None,
        };
        self.sizes[ty] = Some(size);
        size
    }
}
