//! The capabilities of built-ins that depend on the stage, or on whether they are used.

use spivot_ir::spirv::{BuiltIn, Capability as C, EnumKind, ExecutionModel as Stage, StorageClass, Version};
use spivot_ir::{Type, Value};

use super::Requirements;

/// Compilers declare these in every `gl_PerVertex`, so as members they count only when they are accessed.
fn counts_only_if_accessed(built_in: BuiltIn) -> bool {
    matches!(built_in, BuiltIn::PointSize | BuiltIn::ClipDistance | BuiltIn::CullDistance)
}

impl Requirements<'_> {
    pub fn note_member_built_in(&mut self, built_in: BuiltIn) {
        if !counts_only_if_accessed(built_in) {
            self.note_enumerant(EnumKind::BuiltIn, built_in.0);
        }
    }

    /// What `pointer` points to is accessed along `indices`, or as a whole if they end before a member is chosen.
    pub(super) fn note_interface_access(&mut self, pointer: Value, indices: &[Value]) {
        let (module, types) = (self.module, &self.module.types);
        let is_interface = |space| matches!(space, StorageClass::Input | StorageClass::Output);
        let Some(mut ty) = module.pointer_type(pointer).filter(|it| is_interface(it.space)).map(|it| it.pointee) else {
            return;
        };
        for &index in indices {
            if types.as_struct(ty).is_some() {
                self.accessed_members.extend(module.constant_u32(index).map(|member| (ty, member)));
                return;
            }
            ty = types.part(ty, 0).unwrap_or(Type::VOID);
        }
        if indices.is_empty() && types.is_aggregate(ty) {
            self.accessed_members.insert((types.innermost_element(ty), WHOLE));
        }
    }

    /// `variable` belongs to an entry point of `stage`. All instructions must have been noted.
    pub fn note_interface_variable(&mut self, stage: Stage, variable: Value) {
        let module = self.module;
        self.span = module[variable].span;
        if let Some(built_in) = module.built_in(module[variable].decorations) {
            self.note_built_in(stage, built_in);
        }
        let block = module.types.innermost_element(module.pointee(variable));
        for (member, index) in module.types.members(block).iter().zip(0..) {
            let Some(built_in) = module.built_in(member.decorations) else { continue };
            let is_accessed = [index, WHOLE].iter().any(|&part| self.accessed_members.contains(&(block, part)));
            if is_accessed || !counts_only_if_accessed(built_in) {
                self.note_built_in(stage, built_in);
            }
        }
    }

    fn note_built_in(&mut self, stage: Stage, built_in: BuiltIn) {
        self.note_enumerant(EnumKind::BuiltIn, built_in.0);
        let has_core_layers = self.version() >= Version(1, 5)
            && !self.module.origin.capabilities.contains(&C::ShaderViewportIndexLayerEXT);
        self.require(match (built_in, stage) {
            (BuiltIn::PointSize, Stage::Geometry) => C::GeometryPointSize,
            (BuiltIn::PointSize, Stage::TessellationControl | Stage::TessellationEvaluation) => {
                C::TessellationPointSize
            }
            (BuiltIn::Layer, Stage::Vertex | Stage::TessellationEvaluation) if has_core_layers => C::ShaderLayer,
            (BuiltIn::ViewportIndex, Stage::Vertex | Stage::TessellationEvaluation) if has_core_layers => {
                C::ShaderViewportIndex
            }
            (BuiltIn::Layer | BuiltIn::ViewportIndex, Stage::Vertex | Stage::TessellationEvaluation) => {
                C::ShaderViewportIndexLayerEXT
            }
            _ => return,
        });
    }
}

/// In place of a member's index: all of them.
const WHOLE: u32 = u32::MAX;
