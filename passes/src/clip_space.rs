//! Moves the position that a vertex stage writes from Vulkan's clip space to another.

use spivot_ir::spirv::{BuiltIn, ExecutionModel, StorageClass};
use spivot_ir::{Builder, Module, Op, Result, Rewrite, Substitution, Terminator, Value, unsupported};

use crate::{global_uses, separate_entry_points};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClipSpace {
    pub flips_y: bool,
    /// Depth runs from -w to w, as in OpenGL, and not from 0 to w.
    pub has_symmetric_depth: bool,
}

/// Changes the position where it leaves a vertex, tessellation evaluation or geometry shader.
pub fn convert_clip_space(module: &mut Module, space: ClipSpace) -> Result<()> {
    // A function that two entry points share would be changed for both.
    separate_entry_points(module)?;
    let uses = global_uses(module);
    for index in 0..module.entry_points.len() {
        let (function, stage) = (module.entry_points[index].function, module.entry_points[index].stage);
        if matches!(stage, ExecutionModel::MeshEXT | ExecutionModel::MeshNV) {
            return Err(unsupported!(module.entry_points[index].span, "a mesh shader's positions cannot be converted"));
        }
        let Some(position) = uses[function].iter().find_map(|&global| find_position(module, global)) else { continue };
        match stage {
            ExecutionModel::Vertex | ExecutionModel::TessellationEvaluation => {
                module.with_body(function, |module, body| {
                    body.for_each_region_mut(&mut |region| {
                        if matches!(region.end, Terminator::Return(_)) {
                            let mut builder = Builder::new(module, module[position.0].span);
                            convert(&mut builder, position, space);
                            region.statements.extend(builder.statements);
                        }
                    });
                })
            }
            // Outputs are undefined after a vertex is emitted, so none is converted twice.
            ExecutionModel::Geometry => {
                for function in module.reachable_functions([function])? {
                    module.rewrite_function(function, &mut Substitution::default(), &mut |builder, inst| {
                        if matches!(builder[inst].op, Op::EmitVertex | Op::EmitStreamVertex) {
                            convert(builder, position, space);
                        }
                        Ok(Rewrite::Keep)
                    })?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// The output variable, and the member of it if it is a block.
fn find_position(module: &Module, global: Value) -> Option<(Value, Option<u32>)> {
    let is_position = |decorations| module.built_in(decorations) == Some(BuiltIn::Position);
    let member = module.types.members(module.pointee(global)).iter().position(|member| is_position(member.decorations));
    let is_output = module.space(global) == Some(StorageClass::Output);
    (is_output
        && (member.is_some()
            || is_position(module[global].decorations) && module.types.width(module.pointee(global)) == 4))
        .then_some((global, member.map(|member| member as u32)))
}

fn convert(builder: &mut Builder, (variable, member): (Value, Option<u32>), space: ClipSpace) {
    let position = member.map_or(variable, |member| builder.access_part(variable, member));
    let [y, z, w] = [1, 2, 3].map(|component| builder.access_part(position, component));
    if space.flips_y {
        let old = builder.load(y);
        let flipped = builder.apply(Op::FNegate, &[old]);
        builder.store(y, flipped);
    }
    if space.has_symmetric_depth {
        let factors = [builder.f32(2.0), builder.load(z)];
        let terms = [builder.apply(Op::FMul, &factors), builder.load(w)];
        let depth = builder.apply(Op::FSub, &terms);
        builder.store(z, depth);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_position_is_converted_before_a_return() {
        let text = "global %p: ptr<Output, vec4<f32>> = Variable [BuiltIn Position]
            entry Vertex @main
            fn @main() {
              Store %p, null<vec4<f32>>
              return
            }";
        let mut module = spivot_ir::text::parse(text).unwrap();
        convert_clip_space(&mut module, ClipSpace { flips_y: true, has_symmetric_depth: true }).unwrap();
        spivot_ir::validate(&module).unwrap();
        let mut ops = Vec::new();
        module.for_each_inst(|inst| {
            ops.extend(Some(module[inst].op).filter(|op| !matches!(*op, Op::Load | Op::AccessChain)))
        });
        assert_eq!(ops, [Op::Store, Op::FNegate, Op::Store, Op::FMul, Op::FSub, Op::Store]);
    }
}
