//! What an identifier-like token is. Most keywords are ordinary names until a version or an extension brings them.

use super::intrinsics::{IntrinsicKind, OperandsAs};
use super::tree::Abort;
use crate::check::Memory;
use crate::check::qualifiers::{Flags, Storage};
use crate::language::type_names::{is_reserved_word, type_named};
use crate::language::{Extension as E, Gate, Language, NEVER, Stages};
use crate::ty::{Basic, Precision, Ty};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Word {
    Identifier,
    /// For future use.
    Reserved,
    Type(Ty),
    Generic(GenericKind),
    Intrinsic(IntrinsicKind),
    Qualifier(QualifierWord),
    Keyword(Keyword),
    Abort(Abort),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Break,
    Case,
    Continue,
    Default,
    Do,
    Else,
    False,
    For,
    If,
    Layout,
    Null,
    Precision,
    Return,
    Struct,
    Switch,
    True,
    While,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum QualifierWord {
    Const,
    Storage(Storage),
    /// `attribute` and `varying`, which are `in` or `out` according to the stage.
    Attribute,
    Varying,
    Flag(Flags),
    Memory(Memory),
    Precision(Precision),
}

/// The types that take parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GenericKind {
    Vector,
    Matrix,
    /// With the 32-bit type of its family.
    MatrixNv(Basic),
    VectorNv,
    Tensor,
    TensorLayout,
    TensorView,
    /// A `spirv_type`, whose parameters are in the IR alone.
    Spirv,
}

/// A word as the language stands, and whether using it is an error that `keyword_gate` explains.
#[derive(Clone, Copy)]
pub struct Classified {
    pub word: Word,
    pub is_missing: bool,
}

pub fn classify(text: &str, language: &Language) -> Classified {
    let known =
        keyword(text).or_else(|| type_named(text, language).map(|it| (Word::Type(it.ty), it.gate, it.is_reserved)));
    let (word, is_missing) = match known {
        Some((word, gate, _)) if language.allows(gate) => (word, false),
        Some((word, _, true)) => (word, true),
        _ if is_reserved_word(text, language) => (Word::Reserved, false),
        _ => (Word::Identifier, false),
    };
    Classified { word, is_missing }
}

pub fn keyword_gate(text: &str) -> Option<Gate> {
    keyword(text).map(|row| row.1)
}

const IMAGES: Gate = Gate::since(420, 310).or(&[E::ARB_shader_image_load_store]);
const SCOPES: Gate = Gate::any(&[E::KHR_memory_scope_semantics]);
const RAYS: Gate = Gate::any(&[E::EXT_ray_tracing, E::EXT_ray_query]);
const RAYS_NV: Gate = Gate::any(&[E::NV_ray_tracing]);
const MESH_NV: Gate = Gate::any(&[E::NV_mesh_shader]);
const MESH: Gate = Gate::any(&[E::EXT_mesh_shader]);
const MATRICES_NV: Gate = Gate::any(&[E::NV_cooperative_matrix, E::NV_integer_cooperative_matrix]);
const HEAPS: Gate = Gate::any(&[E::EXT_structured_descriptor_heap]).vulkan();
const INTRINSICS: Gate = Gate::any(&[E::EXT_spirv_intrinsics]);
const TENSOR_ADDRESSING: Gate = Gate::any(&[E::NV_cooperative_matrix2]);

/// The word, when it is one, and whether it is reserved even where it is not available.
#[rustfmt::skip]
fn keyword(text: &str) -> Option<(Word, Gate, bool)> {
    use {Keyword as K, QualifierWord as Q};
    let plain = |keyword| (Word::Keyword(keyword), Gate::ALWAYS, true);
    let later = |keyword, gate| (Word::Keyword(keyword), gate, true);
    let qualifier = |word, gate| (Word::Qualifier(word), gate, false);
    let storage = |storage, gate| qualifier(Q::Storage(storage), gate);
    let flag = |flag, gate| qualifier(Q::Flag(flag), gate);
    let memory = |memory, gate| qualifier(Q::Memory(memory), gate);
    let precision = |precision| qualifier(Q::Precision(precision), Gate::ALWAYS);
    let generic = |kind, gate| (Word::Generic(kind), gate, false);
    let intrinsic = |kind| (Word::Intrinsic(kind), INTRINSICS, false);
    let abort = |abort, gate: Gate| (Word::Abort(abort), gate, false);
    Some(match text {
        "break" => plain(K::Break),
        "continue" => plain(K::Continue),
        "do" => plain(K::Do),
        "else" => plain(K::Else),
        "false" => plain(K::False),
        "for" => plain(K::For),
        "if" => plain(K::If),
        "precision" => plain(K::Precision),
        "return" => plain(K::Return),
        "struct" => plain(K::Struct),
        "true" => plain(K::True),
        "while" => plain(K::While),
        "case" => later(K::Case, Gate::since(130, 300)),
        "default" => later(K::Default, Gate::since(130, 300)),
        "switch" => later(K::Switch, Gate::since(130, 300)),
        "layout" => (Word::Keyword(K::Layout), Gate::since(140, 300).or(&[E::ARB_shading_language_420pack, E::ARB_explicit_attrib_location]), false),
        "nullptr" => (Word::Keyword(K::Null), Gate::any(&[E::SPIVOT_variable_pointers]), false),

        "discard" => abort(Abort::Discard, Gate::ALWAYS),
        "demote" => abort(Abort::Demote, Gate::any(&[E::EXT_demote_to_helper_invocation])),
        "terminateInvocation" => abort(Abort::TerminateInvocation, Gate::any(&[E::EXT_terminate_invocation])),
        "ignoreIntersectionEXT" => abort(Abort::IgnoreIntersection, RAYS),
        "terminateRayEXT" => abort(Abort::TerminateRay, RAYS),

        "const" => qualifier(Q::Const, Gate::ALWAYS),
        "attribute" => (Word::Qualifier(Q::Attribute), Gate::ALWAYS.only(Stages::VERTEX), true),
        "varying" => qualifier(Q::Varying, Gate::ALWAYS),
        "in" => storage(Storage::In, Gate::ALWAYS),
        "out" => storage(Storage::Out, Gate::ALWAYS),
        "inout" => storage(Storage::InOut, Gate::ALWAYS),
        "uniform" => storage(Storage::Uniform, Gate::ALWAYS),
        "buffer" => storage(Storage::Buffer, Gate::since(430, 310).or(&[E::ARB_shader_storage_buffer_object])),
        "shared" => storage(Storage::Shared, Gate::since(140, 300)),
        "rayPayloadEXT" => storage(Storage::RayPayload, RAYS),
        "rayPayloadInEXT" => storage(Storage::RayPayloadIn, RAYS),
        "hitAttributeEXT" => storage(Storage::HitAttribute, RAYS),
        "callableDataEXT" => storage(Storage::CallableData, RAYS),
        "callableDataInEXT" => storage(Storage::CallableDataIn, RAYS),
        "rayPayloadNV" => storage(Storage::RayPayload, RAYS_NV),
        "rayPayloadInNV" => storage(Storage::RayPayloadIn, RAYS_NV),
        "hitAttributeNV" => storage(Storage::HitAttribute, RAYS_NV),
        "callableDataNV" => storage(Storage::CallableData, RAYS_NV),
        "callableDataInNV" => storage(Storage::CallableDataIn, RAYS_NV),
        "hitObjectAttributeNV" => storage(Storage::HitObjectAttributeNv, Gate::any(&[E::NV_shader_invocation_reorder])),
        "hitObjectAttributeEXT" => storage(Storage::HitObjectAttribute, Gate::any(&[E::EXT_shader_invocation_reorder])),
        "taskPayloadSharedEXT" => storage(Storage::TaskPayload, MESH),
        "tileImageEXT" => storage(Storage::TileImage, Gate::any(&[E::EXT_shader_tile_image])),

        "invariant" => flag(Flags::INVARIANT, Gate::since(120, 100)),
        "precise" => flag(Flags::PRECISE, Gate::since(400, 320).or(&[E::ARB_gpu_shader5, E::EXT_gpu_shader5, E::OES_gpu_shader5, E::NV_gpu_shader5])),
        "smooth" => flag(Flags::SMOOTH, Gate::since(130, 300)),
        "flat" => flag(Flags::FLAT, Gate::since(130, 300)),
        "noperspective" => flag(Flags::NOPERSPECTIVE, Gate::since(130, NEVER).or(&[E::NV_shader_noperspective_interpolation])),
        "centroid" => flag(Flags::CENTROID, Gate::since(120, 300)),
        "sample" => flag(Flags::SAMPLE, Gate::since(400, 320).or(&[E::ARB_gpu_shader5, E::OES_shader_multisample_interpolation, E::NV_gpu_shader5])),
        "patch" => flag(Flags::PATCH, Gate::since(400, 320).or(&[E::ARB_tessellation_shader, E::EXT_tessellation_shader, E::OES_tessellation_shader])),
        "nonuniformEXT" => flag(Flags::NON_UNIFORM, Gate::any(&[E::EXT_nonuniform_qualifier])),
        "__explicitInterpAMD" => flag(Flags::EXPLICIT, Gate::any(&[E::AMD_shader_explicit_vertex_parameter])),
        "pervertexEXT" => flag(Flags::PER_VERTEX, Gate::any(&[E::EXT_fragment_shader_barycentric])),
        "pervertexNV" => flag(Flags::PER_VERTEX, Gate::any(&[E::NV_fragment_shader_barycentric])),
        "perprimitiveEXT" => flag(Flags::PER_PRIMITIVE, MESH),
        "perprimitiveNV" => flag(Flags::PER_PRIMITIVE, MESH_NV),
        "perviewNV" => flag(Flags::PER_VIEW, MESH_NV),
        "taskNV" => flag(Flags::PER_TASK, MESH_NV),

        "lowp" => precision(Precision::Low),
        "mediump" => precision(Precision::Medium),
        "highp" => precision(Precision::High),

        "readonly" => memory(Memory::READONLY, IMAGES),
        "writeonly" => memory(Memory::WRITEONLY, IMAGES),
        "restrict" => memory(Memory::RESTRICT, IMAGES),
        "volatile" => memory(Memory::VOLATILE, IMAGES),
        "coherent" => memory(Memory::COHERENT, IMAGES),
        "devicecoherent" => memory(Memory::DEVICECOHERENT, SCOPES),
        "queuefamilycoherent" => memory(Memory::QUEUEFAMILYCOHERENT, SCOPES),
        "workgroupcoherent" => memory(Memory::WORKGROUPCOHERENT, SCOPES),
        "subgroupcoherent" => memory(Memory::SUBGROUPCOHERENT, SCOPES),
        "shadercallcoherent" => memory(Memory::SHADERCALLCOHERENT, RAYS),
        "nonprivate" => memory(Memory::NONPRIVATE, SCOPES),
        "nontemporal" => memory(Memory::NONTEMPORAL, Gate::any(&[E::EXT_nontemporal_keyword])),

        "spirv_instruction" => intrinsic(IntrinsicKind::Instruction),
        "spirv_execution_mode" => intrinsic(IntrinsicKind::Mode(OperandsAs::Literals)),
        "spirv_execution_mode_id" => intrinsic(IntrinsicKind::Mode(OperandsAs::Ids)),
        "spirv_decorate" => intrinsic(IntrinsicKind::Decoration(OperandsAs::Literals)),
        "spirv_decorate_id" => intrinsic(IntrinsicKind::Decoration(OperandsAs::Ids)),
        "spirv_decorate_string" => intrinsic(IntrinsicKind::Decoration(OperandsAs::Strings)),
        "spirv_storage_class" => intrinsic(IntrinsicKind::StorageClass),
        "spirv_type" => intrinsic(IntrinsicKind::Type),
        "spirv_by_reference" => flag(Flags::BY_REFERENCE, INTRINSICS),
        "spirv_literal" => flag(Flags::LITERAL, INTRINSICS),
        "resourceheap" => storage(Storage::ResourceHeap, HEAPS),
        "samplerheap" => storage(Storage::SamplerHeap, HEAPS),
        "vector" => generic(GenericKind::Vector, Gate::any(&[E::EXT_long_vector])),
        "coopmat" => generic(GenericKind::Matrix, Gate::any(&[E::KHR_cooperative_matrix])),
        "fcoopmatNV" => generic(GenericKind::MatrixNv(Basic::F32), MATRICES_NV),
        "icoopmatNV" => generic(GenericKind::MatrixNv(Basic::I32), Gate::any(&[E::NV_integer_cooperative_matrix])),
        "ucoopmatNV" => generic(GenericKind::MatrixNv(Basic::U32), Gate::any(&[E::NV_integer_cooperative_matrix])),
        "coopvecNV" => generic(GenericKind::VectorNv, Gate::any(&[E::NV_cooperative_vector])),
        "tensorARM" => generic(GenericKind::Tensor, Gate::any(&[E::ARM_tensors])),
        "tensorLayoutNV" => generic(GenericKind::TensorLayout, TENSOR_ADDRESSING),
        "tensorViewNV" => generic(GenericKind::TensorView, TENSOR_ADDRESSING),
        _ => return None,
    })
}
