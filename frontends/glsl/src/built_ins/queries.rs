//! The functions that ask about a texture or an image.

use spivot_ir::Op;
use spivot_ir::spirv::Dim;

use super::call::{Call, Site};
use super::images::IMAGES;
use super::signature::Signature;
use super::texture_signatures::{axes, require_samplerless};
use crate::check::{Checked, Checker, Operand};
use crate::language::Extension::*;
use crate::language::{Gate, NEVER, Stages};
use crate::ty::{Basic, ImageKind, ImageType, Precision, Ty};

#[derive(Clone, Copy)]
pub struct Query {
    op: Op,
    is_of_storage: bool,
    pub gate: Gate,
}

pub fn named(name: &str) -> Option<Query> {
    const SAMPLES: Gate = Gate::since(450, NEVER).or(&[ARB_shader_texture_image_samples]);
    let (op, gate) = match name {
        "textureSize" => (Op::ImageQuerySize, Gate::since(130, 300)),
        "imageSize" => (Op::ImageQuerySize, IMAGES.or(&[ARB_shader_image_size])),
        "textureSamples" | "imageSamples" => (Op::ImageQuerySamples, SAMPLES),
        "textureQueryLevels" => (Op::ImageQueryLevels, Gate::since(430, NEVER).or(&[ARB_texture_query_levels])),
        "textureQueryLod" => {
            (Op::ImageQueryLod, Gate::since(400, NEVER).or(&[ARB_texture_query_lod]).only(Stages::WITH_DERIVATIVES))
        }
        "textureQueryLOD" => (Op::ImageQueryLod, Gate::any(&[ARB_texture_query_lod]).only(Stages::WITH_DERIVATIVES)),
        _ => return None,
    };
    Some(Query { op, is_of_storage: name.starts_with("image"), gate })
}

fn has_levels(image: ImageType) -> bool {
    image.kind != ImageKind::Storage && !image.is_multisampled && !matches!(image.dim, Dim::Rect | Dim::Buffer)
}

fn is_suitable(query: Query, image: ImageType) -> bool {
    let is_right_kind = match image.kind {
        ImageKind::Storage => query.is_of_storage,
        ImageKind::Combined => !query.is_of_storage,
        ImageKind::Texture => !query.is_of_storage && query.op != Op::ImageQueryLod,
        ImageKind::Subpass | ImageKind::Attachment => false,
    };
    is_right_kind
        && match query.op {
            Op::ImageQuerySize => true,
            Op::ImageQuerySamples => image.is_multisampled,
            _ => has_levels(image),
        }
}

pub fn call(checker: &mut Checker, site: Site, query: Query) -> Checked<Operand> {
    let image = site.image(checker, |image| is_suitable(query, image))?;
    require_samplerless(checker, site, image)?;
    let size = Ty::vector(Basic::I32, axes(image) - u32::from(image.dim == Dim::Cube) + u32::from(image.is_arrayed));
    let (op, result, second) = match query.op {
        Op::ImageQuerySize if has_levels(image) => (Op::ImageQuerySizeLod, size, Some(Ty::INT)),
        Op::ImageQuerySize => (query.op, size, None),
        Op::ImageQueryLod => (query.op, Ty::Vector(Basic::F32, 2), Some(Ty::vector(Basic::F32, axes(image)))),
        _ => (query.op, Ty::INT, None),
    };
    let mut signature = Signature::new(result);
    [Ty::Image(image)].into_iter().chain(second).for_each(|ty| signature.push(ty));
    let (mut call, _) = Call::choosing(checker, site, &[signature])?;
    if op == Op::ImageQueryLod {
        call.require_derivatives()?;
    } else {
        call.values[0] = call.bare_image();
    }
    let value = call.emit_plain(op)?;
    Ok(call.finish_as(value, Precision::High))
}
