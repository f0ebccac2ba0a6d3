//! Prints types.

use rustc_hash::FxHashSet;

use super::Printer;
use super::names::write_name;
use crate::spirv::ImageFormat;
use crate::{Image, Length, Member, Scalar, Stride, Struct, Symbol, Type, TypeData, Value};

/// A reserved struct may be part of a cycle. It is declared without members first, and where another struct only
/// points to it, its definition waits until that one's is complete.
#[derive(Default)]
pub struct StructProgress {
    begun: FxHashSet<Type>,
    waiting: Vec<Type>,
    is_defining: bool,
    is_behind_pointer: bool,
}

impl Printer<'_> {
    pub(super) fn ty(&mut self, ty: Type) {
        let types = &self.module.types;
        match types[ty] {
            TypeData::Void => return put!(self, "void"),
            TypeData::Sampler => return put!(self, "sampler"),
            TypeData::Scalar(scalar) => return self.scalar(scalar),
            TypeData::Struct(_) => return self.struct_name(ty),
            TypeData::Other { declaration, element } => return self.other_name(ty, declaration, element),
            TypeData::Vector { element, count, stride } => {
                put!(self, "vec{count}<");
                self.ty(element);
                self.option("stride", stride);
            }
            TypeData::Matrix { column, count, layout } => {
                put!(self, "mat{count}x{}<", types.width(column));
                self.ty(types.component(column));
                self.option("stride", layout.map(|layout| layout.stride));
                self.flag("row_major", layout.is_some_and(|layout| layout.row_major));
            }
            TypeData::Array { element, length, stride } => self.array(element, length, stride),
            TypeData::Pointer(pointer) => {
                put!(self, "ptr<{}, ", pointer.space);
                let outer = std::mem::replace(&mut self.structs.is_behind_pointer, true);
                self.ty(pointer.pointee);
                self.structs.is_behind_pointer = outer;
                self.option("stride", pointer.stride);
            }
            TypeData::Image(image) => self.image(image),
            TypeData::SampledImage(image) => {
                put!(self, "sampled<");
                self.ty(image);
            }
        }
        put!(self, ">");
    }

    pub(super) fn scalar(&mut self, scalar: Scalar) {
        match scalar {
            Scalar::Bool => put!(self, "bool"),
            Scalar::Int { bits, signed } => put!(self, "{}{bits}", if signed { 'i' } else { 'u' }),
            Scalar::Float { bits, encoding: None } => put!(self, "f{bits}"),
            Scalar::Float { bits, encoding: Some(encoding) } => put!(self, "f{bits}<{encoding}>"),
        }
    }

    fn option(&mut self, keyword: &str, value: Option<impl std::fmt::Display>) {
        if let Some(value) = value {
            put!(self, ", {keyword} {value}");
        }
    }

    fn flag(&mut self, keyword: &str, is_set: bool) {
        if is_set {
            put!(self, ", {keyword}");
        }
    }

    fn array(&mut self, element: Type, length: Length, stride: Stride) {
        put!(self, "array<");
        self.ty(element);
        match length {
            Length::Fixed(count) => put!(self, ", {count}"),
            Length::Spec(count) => {
                put!(self, ", ");
                self.value(count);
            }
            Length::Runtime => {}
        }
        match stride {
            Stride::Bytes(bytes) => put!(self, ", stride {bytes}"),
            Stride::Spec(bytes) => {
                put!(self, ", stride ");
                self.value(bytes);
            }
            Stride::None => {}
        }
    }

    fn image(&mut self, image: Image) {
        put!(self, "image<");
        self.ty(image.texel);
        put!(self, ", {}", image.dim);
        self.option("depth", (image.depth != 0).then_some(image.depth));
        self.flag("arrayed", image.arrayed);
        self.flag("multisampled", image.multisampled);
        self.option("sampled", (image.sampled != 0).then_some(image.sampled));
        self.option("format", (image.format != ImageFormat::Unknown).then_some(image.format));
        self.option("access", image.access);
    }

    fn other_name(&mut self, ty: Type, declaration: Value, element: Type) {
        let name = self.module[declaration].op.info().map_or("", |info| info.name().trim_start_matches("Type"));
        if self.types.get(ty).is_none() {
            self.declare(|printer| {
                put!(printer, "type {}", printer.types.spell(ty, name));
                if element != Type::VOID {
                    put!(printer, " of ");
                    printer.ty(element);
                }
                put!(printer, " = ");
                printer.operation(declaration);
            });
        }
        self.out += self.types.spell(ty, name);
    }

    fn struct_name(&mut self, ty: Type) {
        let module = self.module;
        let Some(definition) = module.types.as_struct(ty) else { return };
        let (name, is_new) = (module.str(definition.name), self.types.get(ty).is_none());
        let is_reserved = module.types.is_reserved(ty);
        self.out += self.types.spell(ty, name);
        if is_new && is_reserved {
            self.declare(|printer| put!(printer, "struct {}", printer.types.spell(ty, name)));
        }
        if is_reserved && self.structs.is_defining && self.structs.is_behind_pointer {
            self.structs.waiting.extend(is_new.then_some(ty));
        } else if is_new || is_reserved {
            let was_defining = std::mem::replace(&mut self.structs.is_defining, true);
            let was_behind_pointer = std::mem::take(&mut self.structs.is_behind_pointer);
            self.define_struct(ty);
            while !was_defining && let Some(waiting) = self.structs.waiting.pop() {
                self.define_struct(waiting);
            }
            (self.structs.is_defining, self.structs.is_behind_pointer) = (was_defining, was_behind_pointer);
        }
    }

    fn define_struct(&mut self, ty: Type) {
        let module = self.module;
        let Some(Struct { name, members, decorations }) = module.types.as_struct(ty) else { return };
        if !self.structs.begun.insert(ty) {
            return;
        }
        self.declare(|printer| {
            put!(printer, "struct {}", printer.types.spell(ty, module.str(*name)));
            printer.decorations(*decorations);
            put!(printer, " {{");
            members.iter().for_each(|member| printer.member(member));
            put!(printer, "{}}}", if members.is_empty() { "" } else { "\n" });
        });
        let twin = module.types.plain(ty);
        if let (None, Some(spelling)) = (self.types.get(twin), self.types.get(ty)) {
            self.types.set(twin, format!("plain<{spelling}>"));
        }
    }

    fn member(&mut self, member: &Member) {
        put!(self, "\n  ");
        if member.name != Symbol::EMPTY {
            write_name(self.module.str(member.name), &mut self.out);
            put!(self, ": ");
        }
        self.ty(member.ty);
        if let Some(offset) = member.offset {
            put!(self, " offset {offset}");
        }
        self.decorations(member.decorations);
        put!(self, ",");
    }
}
