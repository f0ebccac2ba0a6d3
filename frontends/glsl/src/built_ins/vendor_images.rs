//! NVIDIA's texture footprints and Qualcomm's image processing.

use smallvec::SmallVec;
use spivot_ir::spirv::{Capability, Decoration};
use spivot_ir::{Op, Place, Span, Type, Value};

use super::call::Call;
use crate::check::types::MemberDef;
use crate::check::{Checked, Checker, ensure};
use crate::language::Extension;
use crate::ty::{Basic, Precision, StructId, Ty};

const FOOTPRINTS: [&str; 2] = ["gl_TextureFootprint2DNV", "gl_TextureFootprint3DNV"];

/// The built-in struct of this name.
pub fn footprint_type(checker: &mut Checker, name: &str) -> Option<Ty> {
    let index = FOOTPRINTS.iter().position(|&each| each == name)?;
    checker.language.has(Extension::NV_shader_texture_footprint).then(|| footprint_of(checker, index as u32 + 2))
}

pub fn footprint_of(checker: &mut Checker, axes: u32) -> Ty {
    let symbol = checker.b.symbol(FOOTPRINTS[axes as usize - 2]);
    if let Some(index) = checker.structs.iter().position(|each| each.name == symbol) {
        return Ty::Struct(StructId(index as u32));
    }
    let id = checker.new_struct(symbol, Span::NONE);
    for (text, width) in [("anchor", axes), ("offset", axes), ("mask", 2), ("lod", 1), ("granularity", 1)] {
        let name = checker.names.find(text).unwrap_or(spivot_preprocess::Name::EMPTY);
        let member = MemberDef::new(name, checker.b.symbol(text), Ty::vector(Basic::U32, width), Span::NONE);
        // These members are distinct and flat, so nothing is reported.
        let _ = checker.add_member(id, MemberDef { precision: Precision::High, ..member });
    }
    Ty::Struct(id)
}

/// The instruction gives a boolean and then the members of the footprint, which goes to the parameter at `out`.
pub fn emit_footprint(call: &mut Call, args: &[Value], literals: &[u32], out: usize) -> Checked<Value> {
    let footprint = call.checker.lower(call.signature.params[out].0);
    let members = call.checker.b.types.members(footprint).iter().map(|member| member.ty);
    let types: SmallVec<[Type; 6]> = [Type::BOOL].into_iter().chain(members).collect();
    let ty = call.struct_of(&types);
    let all = call.checker.b.builder.emit_with(Op::ImageSampleFootprintNV, ty, args, literals);
    let parts: SmallVec<[Value; 6]> = (0..types.len() as u32).map(|index| call.checker.b.extract(all, index)).collect();
    let footprint = call.checker.b.construct(footprint, &parts[1..]);
    call.write(out, footprint).map(|()| parts[0])
}

pub fn gather_mode(checker: &mut Checker, mode: u32) -> Value {
    let is_linear = mode == 0;
    checker.declare_capability(if is_linear {
        Capability::ImageGatherLinearQCOM
    } else {
        Capability::ImageGatherExtendedModesQCOM
    });
    checker.b.u32(mode)
}

/// Weights and blocks come from special descriptors, so their variables are decorated.
pub fn process(call: &mut Call, op: Op) -> Checked<Value> {
    let (decoration, indices): (_, &[usize]) = match op {
        Op::ImageBoxFilterQCOM => return call.emit_plain(op),
        Op::ImageSampleWeightedQCOM => (Decoration::WeightTextureQCOM, &[2]),
        _ => (Decoration::BlockMatchTextureQCOM, &[0, 2]),
    };
    if op != Op::ImageSampleWeightedQCOM {
        call.checker.declare_capability(Capability::TextureBlockMatchQCOM);
    }
    for &index in indices {
        let (sampled, module) = (call.values[index], &call.checker.b);
        let parts = if module[sampled].op == Op::SampledImage { module.args(sampled) } else { &[sampled, sampled] };
        let (image, sampler) = (parts[0], parts[1]);
        decorate_source(call, index, image, decoration)?;
        if matches!(op, Op::ImageBlockMatchWindowSADQCOM | Op::ImageBlockMatchWindowSSDQCOM) {
            decorate_source(call, index, sampler, Decoration::BlockMatchSamplerQCOM)?;
        }
    }
    call.emit_plain(op)
}

/// Decorates the variable that `handle`, a part of the argument at `index`, is loaded from.
fn decorate_source(call: &mut Call, index: usize, handle: Value, decoration: Decoration) -> Checked<()> {
    let module = &call.checker.b;
    let variable = if module[handle].op == Op::Load { module.root(module.args(handle)[0]) } else { handle };
    let (is_global, is_decorated) =
        (module[variable].place == Place::Global, module.has(module[variable].decorations, decoration));
    let (name, span) = (call.site.name, call.site.args[index].span);
    ensure!(call.checker, is_global, span, "`{name}` needs a uniform here, not a parameter");
    if !is_decorated {
        call.checker.b.decorate(variable, decoration, &[]);
    }
    Ok(())
}
