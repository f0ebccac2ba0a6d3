//! Textures as images, and the methods that ask for their sizes. `sampling.rs` and `texels.rs` have the others.

use spivot_ir::spirv::{Decoration, Dim, ImageFormat};
use spivot_ir::{Image, Op, Type, TypeData, Value};

use super::arguments::Arguments;
use super::{atomics, sampling, texels};
use crate::check::{Checked, Checker, Operand, Reported};
use crate::ty::{Access, Basic, Texture, Ty};

/// The 32-bit type that stands for a component of a texel, or of a stage's input or output.
pub fn widened(basic: Basic) -> Basic {
    match basic {
        _ if basic.is_float() => Basic::F32,
        _ if basic.is_signed() => Basic::I32,
        _ => Basic::U32,
    }
}

/// One that is only read is a sampled image, which needs no format. But SPIR-V cannot fetch from a cube.
pub fn is_storage(texture: Texture) -> bool {
    match texture.access {
        Access::Sample => false,
        Access::Read => texture.shape.dim == Dim::Cube && !texture.shape.is_depth,
        Access::Write | Access::ReadWrite => true,
    }
}

pub fn image_type(c: &mut Checker, Texture { shape, texel, .. }: Texture, is_storage: bool) -> Type {
    let texel = c.b.types.scalar(widened(texel).scalar());
    c.b.types.intern(TypeData::Image(Image {
        texel,
        dim: shape.dim,
        depth: shape.is_depth.into(),
        arrayed: shape.is_arrayed,
        multisampled: shape.is_multisampled,
        sampled: 1 + u8::from(is_storage),
        format: ImageFormat::Unknown,
        access: None,
    }))
}

pub fn texture_type(c: &mut Checker, texture: Texture) -> Type {
    image_type(c, texture, is_storage(texture))
}

/// The object of a method.
pub struct Subject {
    pub texture: Texture,
    pub pointer: Value,
    pub is_storage: bool,
}

/// Metal lets each invocation choose its own element of an array of textures or samplers.
pub fn mark_divergence(c: &mut Checker, value: Value, pointers: &[Value]) -> Value {
    if pointers.iter().any(|&pointer| c.b.path(pointer).1.iter().any(|&index| !c.b.is_early(index))) {
        c.b.decorate(value, Decoration::NonUniform, &[]);
    }
    value
}

pub fn load_handle(c: &mut Checker, pointer: Value) -> Value {
    mark_divergence(c, pointer, &[pointer]);
    let handle = c.b.load(pointer);
    mark_divergence(c, handle, &[pointer])
}

impl Subject {
    /// How many numbers the size of one layer or face is.
    pub fn dimensions(&self) -> u8 {
        match self.texture.shape.dim {
            Dim::Dim1D | Dim::Buffer => 1,
            Dim::Dim3D => 3,
            _ => 2,
        }
    }

    /// Whether the image has them. Metal may have levels where a storage image has none.
    pub fn has_levels(&self) -> bool {
        self.can_name_level() && !self.is_storage
    }

    pub fn can_name_level(&self) -> bool {
        !self.texture.shape.is_multisampled && self.texture.shape.dim != Dim::Buffer
    }

    /// The level that comes next in the arguments, or level 0. `None` for an image without levels.
    pub fn level(&self, c: &mut Checker, arguments: &mut Arguments) -> Checked<Option<Value>> {
        let stated = if self.can_name_level() { arguments.optional(c, Ty::UINT)? } else { None };
        let zero = c.b.u32(0);
        if self.is_storage && stated.is_some_and(|level| level != zero) && c.stage.is_some() {
            let text = "only level 0 of a texture that is written to is supported: a storage image has no others";
            return Err(c.unsupported(arguments.span, text));
        }
        Ok(self.has_levels().then(|| stated.unwrap_or(zero)))
    }

    /// The type of four components as the image has them.
    pub fn wide_texel(&self, c: &mut Checker) -> Type {
        c.lower(Ty::Vector(widened(self.texture.texel), 4))
    }

    /// What an instruction gave, in the texture's own type. A depth is the first component of a texel.
    pub fn narrow(&self, c: &mut Checker, wide: Value, is_texel: bool, arguments: &Arguments) -> Operand {
        let wide = if is_texel && self.texture.shape.is_depth { c.b.extract(wide, 0) } else { wide };
        let (texel, count) = (self.texture.texel, c.b.types.width(c.b[wide].ty));
        Operand::of_value(Ty::vector(texel, count as u8), c.convert(wide, widened(texel), texel), arguments.span)
    }

    /// The extents of a level, and then the number of layers.
    pub fn size(&self, c: &mut Checker, level: Option<Value>) -> Value {
        let ty = c.b.types.vector(Type::U32, u32::from(self.dimensions()) + u32::from(self.texture.shape.is_arrayed));
        let image = load_handle(c, self.pointer);
        match level {
            Some(level) => c.b.emit(Op::ImageQuerySizeLod, ty, &[image, level]),
            None => c.b.emit(Op::ImageQuerySize, ty, &[image]),
        }
    }

    pub fn lacks(&self, c: &mut Checker, arguments: &Arguments) -> Reported {
        let ty = c.describe(Ty::Texture(self.texture));
        c.error(arguments.span, format!("`{ty}` has no member `{}`", arguments.name))
    }

    pub fn require_access(&self, c: &mut Checker, allowed: &[Access], arguments: &Arguments) -> Checked<()> {
        if allowed.contains(&self.texture.access) {
            return Ok(());
        }
        let access = ["sample", "read", "write", "read_write"][self.texture.access as usize];
        Err(c.error(arguments.span, format!("a texture with `access::{access}` has no `{}`", arguments.name)))
    }
}

pub fn method(c: &mut Checker, object: &Operand, texture: Texture, mut arguments: Arguments) -> Checked<Operand> {
    let (pointer, name, span) = (c.handle(object)?, arguments.name, arguments.span);
    if texture.texel == Basic::U64 || name.starts_with("sparse_") || name.starts_with("get_sparse") {
        return Err(c.unsupported(span, format!("`{name}` is not supported on sparse textures and those of `ulong`")));
    }
    let is_storage = c.b.types.as_image(c.b.pointee(pointer)).is_some_and(|image| image.sampled == 2);
    let subject = Subject { texture, pointer, is_storage };
    let result = match (name, atomics::method_operation(name)) {
        (_, Some(operation)) => texels::atomic(c, &subject, operation, &mut arguments)?,
        ("sample" | "sample_compare", _) => sampling::sample(c, &subject, &mut arguments)?,
        ("gather" | "gather_compare", _) => sampling::gather(c, &subject, &mut arguments)?,
        ("calculate_clamped_lod" | "calculate_unclamped_lod", _) => {
            sampling::calculate_lod(c, &subject, &mut arguments)?
        }
        ("read", _) => texels::read(c, &subject, &mut arguments)?,
        ("write", _) => texels::write(c, &subject, &mut arguments)?,
        // In SPIR-V an invocation always sees its own writes.
        ("fence", _) => subject.require_access(c, &[Access::ReadWrite], &arguments).map(|()| Operand::void(span))?,
        _ => Operand::of_value(Ty::UINT, query(c, &subject, &mut arguments)?, span),
    };
    arguments.end(c).map(|()| result)
}

fn query(c: &mut Checker, subject: &Subject, arguments: &mut Arguments) -> Checked<Value> {
    let (shape, dimensions) = (subject.texture.shape, subject.dimensions());
    let count = |c: &mut Checker, op| {
        let image = load_handle(c, subject.pointer);
        Ok(c.b.emit(op, Type::U32, &[image]))
    };
    let axis = match arguments.name {
        "get_width" => 0,
        "get_height" if dimensions > 1 => 1,
        "get_depth" if dimensions > 2 => 2,
        "get_array_size" if shape.is_arrayed => dimensions,
        "get_num_samples" if shape.is_multisampled => return count(c, Op::ImageQuerySamples),
        "get_num_mip_levels" if subject.has_levels() => return count(c, Op::ImageQueryLevels),
        "get_num_mip_levels" if subject.can_name_level() => return Ok(c.b.u32(1)),
        _ => return Err(subject.lacks(c, arguments)),
    };
    let level = subject.level(c, arguments)?;
    let size = subject.size(c, level);
    Ok(c.b.extract(size, axis.into()))
}
