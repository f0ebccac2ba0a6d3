//! The functions on cooperative matrices and vectors, and on tensors.
//!
//! They take types with any parameters, arrays of any size, and functions, so they have no signatures to choose from.
//! Each checks its own arguments.

mod addressing;
mod arguments;
mod arrays;
mod callbacks;
mod matrices;
mod tensors;
mod vectors;

use spivot_ir::Op;

use super::call::Site;
use crate::check::generics::Generic;
use crate::check::{Checked, Checker, Operand};
use crate::language::Extension::*;
use crate::language::Gate;
use arguments::Arguments;

type Lower = fn(&mut Arguments, Op) -> Checked<Operand>;

#[derive(Clone, Copy)]
pub struct Function {
    pub gate: Gate,
    lower: Lower,
    op: Op,
}

const KHR: Gate = Gate::any(&[KHR_cooperative_matrix]);
const EXT: Gate = Gate::any(&[EXT_cooperative_matrix_maintenance1]);
const NV: Gate = Gate::any(&[NV_cooperative_matrix]);
const NV2: Gate = Gate::any(&[NV_cooperative_matrix2]);
const VECTORS: Gate = Gate::any(&[NV_cooperative_vector]);
const QCOM: Gate = Gate::any(&[QCOM_cooperative_matrix_conversion]);
const TENSORS: Gate = Gate::any(&[ARM_tensors]);

#[rustfmt::skip]
pub fn named(name: &str) -> Option<Function> {
    let (gate, lower, op): (Gate, Lower, Op) = match name {
        "coopMatLoad" => (KHR, matrices::transfer, Op::CooperativeMatrixLoadKHR),
        "coopMatStore" => (KHR, matrices::transfer, Op::CooperativeMatrixStoreKHR),
        "coopMatMulAdd" => (KHR, matrices::multiply_add, Op::CooperativeMatrixMulAddKHR),
        "coopMatLoadNV" => (NV, matrices::transfer, Op::CooperativeMatrixLoadNV),
        "coopMatStoreNV" => (NV, matrices::transfer, Op::CooperativeMatrixStoreNV),
        "coopMatMulAddNV" => (NV, matrices::multiply_add, Op::CooperativeMatrixMulAddNV),
        "coopMatTransposeNV" => (NV2, matrices::transpose, Op::CooperativeMatrixTransposeNV),
        "coopMatTransposeEXT" => (EXT, matrices::transpose, Op::CooperativeMatrixConvertUseEXT),
        "coopMatGetCoordinateEXT" => (EXT, matrices::coordinate, Op::CooperativeMatrixGetCoordinateEXT),
        "coopMatReduceNV" => (NV2, callbacks::reduce, Op::CooperativeMatrixReduceEXT),
        "coopMatReduceEXT" => (EXT, callbacks::reduce, Op::CooperativeMatrixReduceEXT),
        "coopMatPerElementNV" => (NV2, callbacks::per_element, Op::CooperativeMatrixPerElementOpEXT),
        "coopMatPerElementEXT" => (EXT, callbacks::per_element, Op::CooperativeMatrixPerElementOpEXT),

        "coopMatLoadTensorNV" => (NV2, addressing::transfer, Op::CooperativeMatrixLoadTensorNV),
        "coopMatStoreTensorNV" => (NV2, addressing::transfer, Op::CooperativeMatrixStoreTensorNV),
        "createTensorLayoutNV" => (NV2, addressing::create, Op::CreateTensorLayoutNV),
        "createTensorViewNV" => (NV2, addressing::create, Op::CreateTensorViewNV),
        "setTensorLayoutBlockSizeNV" => (NV2, addressing::change, Op::TensorLayoutSetBlockSizeNV),
        "setTensorLayoutDimensionNV" => (NV2, addressing::change, Op::TensorLayoutSetDimensionNV),
        "setTensorLayoutStrideNV" => (NV2, addressing::change, Op::TensorLayoutSetStrideNV),
        "setTensorLayoutClampValueNV" => (NV2, addressing::change, Op::TensorLayoutSetClampValueNV),
        "sliceTensorLayoutNV" => (NV2, addressing::change, Op::TensorLayoutSliceNV),
        "setTensorViewDimensionsNV" => (NV2, addressing::change, Op::TensorViewSetDimensionNV),
        "setTensorViewStrideNV" => (NV2, addressing::change, Op::TensorViewSetStrideNV),
        "setTensorViewClipNV" => (NV2, addressing::change, Op::TensorViewSetClipNV),

        "coopVecLoadNV" => (VECTORS, vectors::transfer, Op::CooperativeVectorLoadNV),
        "coopVecStoreNV" => (VECTORS, vectors::transfer, Op::CooperativeVectorStoreNV),
        "coopVecMatMulNV" => (VECTORS, vectors::multiply, Op::CooperativeVectorMatrixMulNV),
        "coopVecMatMulAddNV" => (VECTORS, vectors::multiply, Op::CooperativeVectorMatrixMulAddNV),
        "coopVecOuterProductAccumulateNV" =>
            (VECTORS, vectors::outer_product, Op::CooperativeVectorOuterProductAccumulateNV),
        "coopVecReduceSumAccumulateNV" => (VECTORS, vectors::accumulate, Op::CooperativeVectorReduceSumAccumulateNV),

        "bitcastQCOM" => (QCOM, arrays::reinterpret, Op::BitCastArrayQCOM),
        "extractSubArrayQCOM" => (QCOM, arrays::slice, Op::ExtractSubArrayQCOM),
        "vectorToCoopmatQCOM" => (QCOM, arrays::convert, Op::CompositeConstructCoopMatQCOM),
        "coopmatToVectorQCOM" => (QCOM, arrays::convert, Op::CompositeExtractCoopMatQCOM),

        "tensorReadARM" => (TENSORS, tensors::transfer, Op::TensorReadARM),
        "tensorWriteARM" => (TENSORS, tensors::transfer, Op::TensorWriteARM),
        "tensorSizeARM" => (TENSORS, tensors::size, Op::TensorQuerySizeARM),
        _ => return None,
    };
    Some(Function { gate, lower, op })
}

pub fn call(checker: &mut Checker, site: Site, function: Function) -> Checked<Operand> {
    (function.lower)(&mut Arguments { checker, site }, function.op)
}

/// Whether the function takes the addresses of its arrays, which must then never be read as a whole.
pub fn reaches_into_arrays(name: &str) -> bool {
    (name.starts_with("coopMat") || name.starts_with("coopVec"))
        && !name.contains("PerElement")
        && named(name).is_some()
}

/// `saturatedConvertEXT` has its other overloads in the tables.
pub fn converts_matrix(checker: &Checker, site: Site) -> bool {
    site.name == "saturatedConvertEXT"
        && site.args.first().and_then(|first| checker.as_generic(first.ty)).is_some_and(Generic::is_matrix)
}

pub fn saturate(checker: &mut Checker, site: Site) -> Checked<Operand> {
    matrices::saturate(&mut Arguments { checker, site })
}
