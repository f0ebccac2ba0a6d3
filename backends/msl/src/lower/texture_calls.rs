//! Calls of a texture's methods, and what their arguments depend on.

use smallvec::SmallVec;
use spivot_ir::spirv::Dim;
use spivot_ir::{Builder, Effects, Image, ImageAccess, Op, Scalar, Type, Value};

use super::{convert, convert_components};

pub const F32: Scalar = Scalar::float(32);
pub const I32: Scalar = Scalar::int(32, true);
pub const U32: Scalar = Scalar::int(32, false);

/// A call whose template grows with its arguments.
pub struct Call {
    template: String,
    args: SmallVec<[Value; 8]>,
}

impl Call {
    pub fn function(name: &str) -> Call {
        let mut template = String::with_capacity(64);
        template.extend([name, "("]);
        Call { template, args: SmallVec::new() }
    }

    pub fn method(object: Value, name: &str) -> Call {
        let mut call = Call::function(name);
        call.template.insert_str(0, "#0.");
        call.args.push(object);
        call
    }

    pub fn text(&mut self, text: &str) {
        if !self.template.ends_with('(') {
            self.template.push_str(", ");
        }
        self.template.push_str(text);
    }

    pub fn arg(&mut self, value: Value) {
        self.text("$");
        self.template.extend(char::from_digit(self.args.len() as u32, 36));
        self.args.push(value);
    }

    /// An argument such as `level(lod)`, of floats.
    pub fn option(&mut self, builder: &mut Builder, name: &str, values: &[Value]) {
        self.text(name);
        self.template.push('(');
        values.iter().for_each(|&value| self.arg(convert_components(builder, F32, value)));
        self.template.push(')');
    }

    pub fn finish(mut self, builder: &mut Builder, effects: Effects, ty: Type) -> Value {
        self.template.push(')');
        builder.native(&self.template, effects, ty, &self.args)
    }

    /// The unsigned position of a texel, then its face and its layer.
    pub fn texel_address(&mut self, builder: &mut Builder, texture: Value, coordinate: Value) {
        self.offset_texel_address(builder, texture, coordinate, None);
    }

    pub fn offset_texel_address(
        &mut self,
        builder: &mut Builder,
        texture: Value,
        coordinate: Value,
        offset: Option<Value>,
    ) {
        let Some(image) = builder.types.as_image(builder[texture].ty) else { return };
        let count = if image.dim == Dim::Cube { 2 } else { dimensions(image) };
        let position = builder.slice(coordinate, 0, count);
        let mut position = convert_components(builder, U32, position);
        if let Some(offset) = offset {
            let offset = convert_components(builder, U32, offset);
            position = builder.apply(Op::IAdd, &[position, offset]);
        }
        self.arg(if is_widened(image) { pad(builder, position, 0) } else { position });
        if image.arrayed || image.dim == Dim::Cube {
            let layer = builder.extract(coordinate, count);
            let (layer, faces) = (convert(builder, Type::U32, layer), builder.u32(6));
            if image.arrayed && image.dim == Dim::Cube {
                self.arg(builder.apply(Op::UMod, &[layer, faces]));
                self.arg(builder.apply(Op::UDiv, &[layer, faces]));
            } else {
                self.arg(layer);
            }
        }
    }
}

/// How many components a sampling coordinate has before its layer.
pub fn dimensions(image: Image) -> u32 {
    match image.dim {
        Dim::Dim1D | Dim::Buffer => 1,
        Dim::Dim3D | Dim::Cube => 3,
        _ => 2,
    }
}

/// Metal has no one-dimensional depth texture, so such an image is two-dimensional and one texel high.
pub fn is_widened(image: Image) -> bool {
    image.dim == Dim::Dim1D && image.depth == 1
}

/// Metal's one-dimensional textures have one level, so their methods take none.
pub fn has_levels(image: Image) -> bool {
    !image.multisampled && image.dim != Dim::Buffer && (image.dim != Dim::Dim1D || is_widened(image))
}

pub fn is_base_level(builder: &Builder, access: &ImageAccess) -> bool {
    access.lod.is_none_or(|lod| builder.constant_bits(lod) == Some(0))
}

/// A scalar with a second component of these bits.
pub fn pad(builder: &mut Builder, scalar: Value, bits: u64) -> Value {
    let ty = builder[scalar].ty;
    let (second, vector) = (builder.constant(ty, bits), builder.types.vector(ty, 2));
    builder.construct(vector, &[scalar, second])
}

pub fn texel_type(builder: &mut Builder, image: Image) -> Type {
    builder.types.vector(image.texel, if image.depth == 1 { 1 } else { 4 })
}
