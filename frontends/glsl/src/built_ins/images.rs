//! Reads and writes of storage images and attachments, which go by whole texels and have no sampler.

use smallvec::{SmallVec, smallvec};
use spivot_ir::spirv::{Capability, Dim, ImageOperands, Version};
use spivot_ir::{Op, Value};

use super::call::{Call, Site};
use super::function::Passing;
use super::signature::Signature;
use super::texture_signatures::axes;
use crate::check::{Checked, Checker, Memory, Operand, ensure};
use crate::language::Extension::*;
use crate::language::{Gate, Stages};
use crate::ty::{Basic, ImageKind, ImageType, Precision, Ty};

#[derive(Clone, Copy)]
pub struct Access {
    op: Op,
    kind: ImageKind,
    has_lod: bool,
    pub gate: Gate,
}

pub const IMAGES: Gate = Gate::since(420, 310).or(&[ARB_shader_image_load_store]);

pub fn named(name: &str) -> Option<Access> {
    const LOD: Gate = Gate::any(&[AMD_shader_image_load_store_lod]);
    const MASKS: Gate = Gate::any(&[AMD_shader_fragment_mask]);
    let (op, kind, gate) = match name {
        "imageLoad" => (Op::ImageRead, ImageKind::Storage, IMAGES),
        "imageStore" => (Op::ImageWrite, ImageKind::Storage, IMAGES),
        "sparseImageLoadARB" => (Op::ImageSparseRead, ImageKind::Storage, Gate::any(&[ARB_sparse_texture2])),
        "imageLoadLodAMD" => (Op::ImageRead, ImageKind::Storage, LOD),
        "imageStoreLodAMD" => (Op::ImageWrite, ImageKind::Storage, LOD),
        "sparseImageLoadLodAMD" => (Op::ImageSparseRead, ImageKind::Storage, LOD),
        "subpassLoad" => (Op::ImageRead, ImageKind::Subpass, Gate::ALWAYS.only(Stages::FRAGMENT).vulkan()),
        "colorAttachmentReadEXT" => {
            (Op::ColorAttachmentReadEXT, ImageKind::Attachment, Gate::any(&[EXT_shader_tile_image]))
        }
        "fragmentMaskFetchAMD" => (Op::FragmentMaskFetchAMD, ImageKind::Combined, MASKS),
        "fragmentFetchAMD" => (Op::FragmentFetchAMD, ImageKind::Combined, MASKS),
        _ => return None,
    };
    Some(Access { op, kind, has_lod: name.ends_with("LodAMD"), gate })
}

/// The parameters that name a texel: the image, then its coordinate and its sample where it has those.
pub fn texel_signature(image: ImageType, result: Ty) -> Signature {
    let mut signature = Signature::new(result);
    signature.push(Ty::Image(image));
    if !matches!(image.kind, ImageKind::Subpass | ImageKind::Attachment) {
        // The face and the layer of a cube are one coordinate.
        signature.push(Ty::vector(Basic::I32, axes(image) + u32::from(image.is_arrayed && image.dim != Dim::Cube)));
    }
    if image.is_multisampled {
        signature.push(Ty::INT);
    }
    signature
}

/// Fails if the qualifiers of the first argument forbid what is done to it.
pub fn check_access(call: &mut Call, reads: bool, writes: bool) -> Checked<()> {
    let (name, target) = (call.site.name, &call.site.args[0]);
    let (is_readonly, is_writeonly) =
        (target.memory().contains(Memory::READONLY), target.memory().contains(Memory::WRITEONLY));
    ensure!(call.checker, !(reads && is_writeonly), target.span, "this is `writeonly`, and `{name}` reads it");
    ensure!(call.checker, !(writes && is_readonly), target.span, "this is `readonly`, and `{name}` writes to it");
    if writes && !target.ty.is_opaque() {
        call.checker.writable(target)?;
    }
    Ok(())
}

pub fn call(checker: &mut Checker, site: Site, access: Access) -> Checked<Operand> {
    match access.op {
        Op::ColorAttachmentReadEXT => read_attachment(checker, site),
        Op::FragmentMaskFetchAMD | Op::FragmentFetchAMD => fetch_fragment(checker, site, access.op),
        _ => read_or_write(checker, site, access),
    }
}

fn read_or_write(checker: &mut Checker, site: Site, Access { op, kind, has_lod, .. }: Access) -> Checked<Operand> {
    let image = site.image(checker, |image| {
        image.kind == kind
            && !(has_lod && (image.is_multisampled || matches!(image.dim, Dim::Rect | Dim::Buffer)))
            && !(op == Op::ImageSparseRead && matches!(image.dim, Dim::Dim1D | Dim::Buffer))
    })?;
    let texel = Ty::Vector(image.texel, 4);
    let mut signature = texel_signature(image, texel);
    let mut mask = if image.is_multisampled { ImageOperands::Sample } else { ImageOperands::None };
    if has_lod {
        signature.push(Ty::INT);
        mask = ImageOperands::Lod;
        checker.declare_capability(Capability::ImageReadWriteLodAMD);
    }
    let after_place = signature.params.len();
    if op != Op::ImageRead {
        let (result, passing) = if op == Op::ImageWrite { (Ty::Void, Passing::Value) } else { (Ty::INT, Passing::Out) };
        signature.result = result;
        signature.params.push((texel, passing));
    }
    let (mut call, _) = Call::choosing(checker, site, &[signature])?;
    check_access(&mut call, op != Op::ImageWrite, op == Op::ImageWrite)?;

    let coordinate = if kind == ImageKind::Subpass { origin(call.checker) } else { call.values[1] };
    let mut args: SmallVec<[Value; 6]> = smallvec![call.values[0], coordinate];
    args.extend((op == Op::ImageWrite).then(|| call.values[after_place]));
    args.extend((mask != ImageOperands::None).then(|| call.values[after_place - 1]));
    let mask = mask | memory_operands(&mut call, op == Op::ImageWrite, &mut args);
    let literals = (mask != ImageOperands::None).then_some(mask.0);
    if op == Op::ImageSparseRead {
        let code = call.emit_sparse(op, &args, literals.as_slice(), after_place)?;
        return Ok(call.finish_as(code, Precision::High));
    }
    let value = call.emit(op, &args, literals.as_slice());
    Ok(call.finish(value, 1))
}

/// The coordinate of a subpass input, which is relative to the fragment.
fn origin(checker: &mut Checker) -> Value {
    checker.small_constant(Ty::Vector(Basic::I32, 2), 0)
}

/// The image operands that the memory qualifiers of the first argument ask for. A scope goes to `args`.
pub fn memory_operands(call: &mut Call, is_write: bool, args: &mut SmallVec<[Value; 6]>) -> ImageOperands {
    let (memory, mut mask) = (call.site.args[0].memory(), ImageOperands::None);
    if memory.contains(Memory::NONTEMPORAL) && call.checker.language.spirv_version >= Version(1, 6) {
        mask = ImageOperands::Nontemporal;
    }
    if !call.checker.has_vulkan_memory_model() {
        return mask;
    }
    if let Some(scope) = memory.scope() {
        args.push(call.checker.scope(scope));
        mask = mask | if is_write { ImageOperands::MakeTexelAvailable } else { ImageOperands::MakeTexelVisible };
    }
    if memory.scope().is_some() || memory.contains(Memory::NONPRIVATE) {
        mask = mask | ImageOperands::NonPrivateTexel;
    }
    if memory.contains(Memory::VOLATILE) { mask | ImageOperands::VolatileTexel } else { mask }
}

fn read_attachment(checker: &mut Checker, site: Site) -> Checked<Operand> {
    let image = site.image(checker, |image| image.kind == ImageKind::Attachment)?;
    let whole = texel_signature(image, Ty::Vector(image.texel, 4));
    let mut one_sample = whole.clone();
    one_sample.push(Ty::INT);
    let (mut call, _) = Call::choosing(checker, site, &[whole, one_sample])?;
    let value = call.emit_plain(Op::ColorAttachmentReadEXT)?;
    Ok(call.finish(value, 1))
}

fn fetch_fragment(checker: &mut Checker, site: Site, op: Op) -> Checked<Operand> {
    let image =
        site.image(checker, |it| it.is_multisampled && matches!(it.kind, ImageKind::Combined | ImageKind::Subpass))?;
    let mut signature = texel_signature(image, Ty::UINT);
    signature.params.pop();
    if op == Op::FragmentFetchAMD {
        signature.result = Ty::Vector(image.texel, 4);
        signature.push(Ty::UINT);
    }
    let (mut call, _) = Call::choosing(checker, site, &[signature])?;
    call.values[0] = call.bare_image();
    if image.kind == ImageKind::Subpass {
        call.values.insert(1, origin(call.checker));
    }
    let value = call.emit_plain(op)?;
    Ok(call.finish(value, usize::from(op == Op::FragmentFetchAMD)))
}
