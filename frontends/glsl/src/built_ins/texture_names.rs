//! The names of texture lookups, which are put together from words for what the lookup does.

use spivot_ir::spirv::Dim;

use crate::language::Extension::*;
use crate::language::{Gate, NEVER};

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Does: u16 {
        const FETCH = 1;
        const GATHER = 1 << 1;
        const FOOTPRINT = 1 << 2;
        const PROJ = 1 << 3;
        const LOD = 1 << 4;
        const GRAD = 1 << 5;
        const OFFSET = 1 << 6;
        const OFFSETS = 1 << 7;
        const CLAMP = 1 << 8;
        const SPARSE = 1 << 9;
    }
}

/// What the name of an old function, such as `shadow2DProj`, says about its sampler.
#[derive(Clone, Copy)]
pub struct Legacy {
    pub dim: Dim,
    pub is_arrayed: bool,
    pub is_shadow: bool,
    /// A comparison gives a `vec4`.
    pub is_wide: bool,
}

#[derive(Clone, Copy)]
pub struct Lookup {
    pub does: Does,
    pub gate: Gate,
    pub legacy: Option<Legacy>,
    /// Which texels one of Qualcomm's gathers takes.
    pub gather_mode: Option<u32>,
}

/// In the order that names have them. `Offsets` comes before its prefix.
const WORDS: [(&str, Does); 6] = [
    ("Proj", Does::PROJ),
    ("Lod", Does::LOD),
    ("Grad", Does::GRAD),
    ("Offsets", Does::OFFSETS),
    ("Offset", Does::OFFSET),
    ("Clamp", Does::CLAMP),
];

/// Each comes before its prefixes.
const LEGACY_SHAPES: [(&str, Dim, bool); 7] = [
    ("1DArray", Dim::Dim1D, true),
    ("2DArray", Dim::Dim2D, true),
    ("2DRect", Dim::Rect, false),
    ("1D", Dim::Dim1D, false),
    ("2D", Dim::Dim2D, false),
    ("3D", Dim::Dim3D, false),
    ("Cube", Dim::Cube, false),
];

/// In the order of their modes in SPIR-V.
const GATHER_MODES: [&str; 4] = ["4x1", "D", "H2", "V2"];

const STEMS: [(&str, Does); 8] = [
    ("textureGather", Does::GATHER),
    ("textureFootprint", Does::FOOTPRINT),
    ("texture", Does::empty()),
    ("texelFetch", Does::FETCH),
    ("shadow", Does::empty()),
    ("sparseTextureGather", Does::SPARSE.union(Does::GATHER)),
    ("sparseTexture", Does::SPARSE),
    ("sparseTexelFetch", Does::SPARSE.union(Does::FETCH)),
];

pub fn named(name: &str) -> Option<Lookup> {
    let (stem, mut does, mut rest) =
        STEMS.iter().find_map(|&(stem, does)| Some((stem, does, name.strip_prefix(stem)?)))?;
    let mut take = |word: &str| rest.strip_prefix(word).map(|after| rest = after).is_some();
    let shape = does.is_empty().then(|| LEGACY_SHAPES.iter().find(|shape| take(shape.0))).flatten();
    let gather_mode = (does == Does::GATHER).then(|| (0..4).find(|&mode| take(GATHER_MODES[mode as usize]))).flatten();
    for (word, meaning) in WORDS {
        does.set(meaning, take(word));
    }
    let is_shadow = stem == "shadow";
    let legacy = shape.map(|&(_, dim, is_arrayed)| Legacy { dim, is_arrayed, is_shadow, is_wide: rest != "EXT" });
    let gate = match legacy {
        _ if does.contains(Does::LOD | Does::GRAD) || does.contains(Does::OFFSET | Does::OFFSETS) => None,
        Some(legacy) => legacy_gate(does, legacy, rest),
        None if is_shadow => None,
        None if gather_mode.is_some() => (rest == "QCOM" && (Does::GATHER | Does::OFFSET).contains(does))
            .then_some(Gate::any(&[QCOM_image_processing3])),
        None => gate_of(does, rest),
    }?;
    Some(Lookup { does, gate, legacy, gather_mode })
}

/// `None` if no function does all this, or if it has another suffix.
fn gate_of(does: Does, suffix: &str) -> Option<Gate> {
    let possible = match () {
        () if does.contains(Does::FETCH) => Does::FETCH | Does::SPARSE | Does::OFFSET,
        () if does.contains(Does::GATHER) => Does::GATHER | Does::SPARSE | Does::LOD | Does::OFFSET | Does::OFFSETS,
        () if does.contains(Does::FOOTPRINT) => Does::FOOTPRINT | Does::LOD | Does::GRAD | Does::CLAMP,
        () if does.contains(Does::PROJ) => Does::PROJ | Does::LOD | Does::GRAD | Does::OFFSET,
        () => Does::SPARSE | Does::LOD | Does::GRAD | Does::OFFSET | Does::CLAMP,
    };
    let (wanted, gate) = match () {
        () if does.contains(Does::FOOTPRINT) => ("NV", Gate::any(&[NV_shader_texture_footprint])),
        () if does.contains(Does::GATHER | Does::LOD) => ("AMD", Gate::any(&[AMD_texture_gather_bias_lod])),
        () if does.contains(Does::CLAMP) => ("ARB", Gate::any(&[ARB_sparse_texture_clamp])),
        () if does.contains(Does::SPARSE) => ("ARB", Gate::any(&[ARB_sparse_texture2])),
        () if does.contains(Does::GATHER) => {
            ("", Gate::since(400, 310).or(&[ARB_texture_gather, ARB_gpu_shader5, NV_gpu_shader5]))
        }
        () => ("", Gate::since(130, 300)),
    };
    (possible.contains(does) && !does.contains(Does::LOD | Does::CLAMP) && suffix == wanted).then_some(gate)
}

fn legacy_gate(does: Does, legacy: Legacy, suffix: &str) -> Option<Gate> {
    let gate = match suffix {
        _ if !(Does::PROJ | Does::LOD | Does::GRAD).contains(does) => return None,
        "" if does.contains(Does::GRAD) => return None,
        "" if legacy.is_shadow || legacy.is_arrayed => Gate::since(110, NEVER),
        "" => Gate::ALWAYS,
        "ARB" if does.contains(Does::GRAD) => Gate::any(&[ARB_shader_texture_lod]),
        "EXT" if legacy.is_shadow => Gate::any(&[EXT_shadow_samplers]),
        "EXT" if does.intersects(Does::LOD | Does::GRAD) => Gate::any(&[EXT_shader_texture_lod]),
        _ => return None,
    };
    Some(gate.legacy())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_specified_names_exist() {
        let known = "texture textureProjGradOffset sparseTextureGatherOffsetsARB textureGatherLodOffsetAMD \
            sparseTextureGradOffsetClampARB texelFetchOffset shadow2DProjLod texture2DLodEXT textureGatherDOffsetQCOM";
        let unknown = "textureLodGrad textureOffsets sparseTexture textureClamp sparseTextureProjARB texelFetchLod \
            shadow textureGatherLod texture2DOffset textureSize textureLodClampARB textured";
        known.split_whitespace().for_each(|name| assert!(named(name).is_some(), "{name}"));
        unknown.split_whitespace().for_each(|name| assert!(named(name).is_none(), "{name}"));
    }
}
