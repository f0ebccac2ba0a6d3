//! SPIR-V says `NonUniform` of a resource where it is used, and GLSL of the index that chooses it.

use spivot_ir::spirv::{Decoration, StorageClass};
use spivot_ir::{Contents, Module, Op, Place, TypeData, Value};
use spivot_passes::{first_chain, is_resource};

/// Decorates the access chains that choose such a resource from its array.
pub fn mark_descriptor_indices(module: &mut Module) {
    if !module.may_have_any(&[Decoration::NonUniform]) {
        return;
    }
    let is_marked = |value: Value| module.has(module[value].decorations, Decoration::NonUniform);
    let (mut sources, mut chains) = (Vec::new(), Vec::new());
    module.for_each_inst(|inst| {
        let is_chain = module[inst].op.is_access_chain();
        if is_chain && is_descriptor_array(module, module.args(inst)[0]) {
            chains.push(inst);
        }
        let ty = module[inst].ty;
        if is_marked(inst) && (module.types.contains(ty, Contents::LOGICAL_POINTER) || is_resource(module, ty))
            || is_chain && module.args(inst).get(1).is_some_and(|&index| is_marked(index))
        {
            sources.push(inst);
        }
    });
    let params = module.function_order.iter().flat_map(|&function| &module.functions[function].params);
    sources.extend(params.filter(|&&param| is_marked(param) && module.space(param).is_some_and(holds_descriptors)));

    let (mut marked, mut is_lost) = (spivot_ir::EntitySet::new(), false);
    while let Some(value) = sources.pop() {
        match module[value].op {
            _ if module[value].place != Place::Local || !marked.insert(value) => {}
            Op::SampledImage => sources.extend(module.args(value)),
            Op::Load
            | Op::Image
            | Op::CopyObject
            | Op::ImageTexelPointer
            | Op::AccessChain
            | Op::InBoundsAccessChain => sources.push(module.args(value)[0]),
            _ => {
                is_lost |= module.space(value).is_some_and(holds_descriptors)
                    || is_resource(module, module[value].ty)
                    || is_resource(module, module.pointee(value))
            }
        }
    }
    // What comes through a parameter or a variable could have been chosen by any computed index.
    let is_computed = |chain| module.args(chain).get(1).is_some_and(|&index| module[index].place == Place::Local);
    chains.retain(|&chain| marked.contains(chain) || is_lost && is_computed(chain));
    chains.into_iter().for_each(|chain| module.decorate(chain, Decoration::NonUniform, &[]));
}

fn holds_descriptors(space: StorageClass) -> bool {
    matches!(space, StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer)
}

fn is_descriptor_array(module: &Module, pointer: Value) -> bool {
    let pointee = module.pointee(pointer);
    let element = module.types.innermost_element(pointee);
    let is_block =
        module.types.as_struct(element).is_some_and(|block| module.has(block.decorations, Decoration::Block));
    module.space(pointer).is_some_and(holds_descriptors)
        && matches!(module.types[pointee], TypeData::Array { .. })
        && (is_block || is_resource(module, element))
}

/// Whether the pointer leads into an element of an array of resources that is chosen non-uniformly.
pub fn is_non_uniform(module: &Module, pointer: Value) -> bool {
    let chain = first_chain(module, pointer);
    module.has(module[chain].decorations, Decoration::NonUniform)
        && module[chain].op.is_access_chain()
        && is_descriptor_array(module, module.args(chain)[0])
}
