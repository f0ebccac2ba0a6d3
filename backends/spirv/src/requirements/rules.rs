//! The capabilities that depend on types and operands, which the grammar cannot state.

use spivot_ir::spirv::{Capability as C, Class, Decoration, Dim, GroupOperation, ImageFormat, StorageClass};
use spivot_ir::{Contents, Image, Length, Op, Place, Scalar, Type, TypeData, Value};

use super::Requirements;

bitflags::bitflags! {
    /// What a type is or holds, not looking through pointers.
    #[derive(Clone, Copy, Default)]
    pub struct Holds: u8 {
        const INT8 = 1;
        const INT16 = 1 << 1;
        const FLOAT16 = 1 << 2;
        const BUFFER_POINTER = 1 << 3;
        /// A logical pointer to anything but a storage buffer.
        const OTHER_POINTER = 1 << 4;

        const BITS16 = Self::INT16.bits() | Self::FLOAT16.bits();
        const NARROW = Self::INT8.bits() | Self::BITS16.bits();
        const POINTER = Self::BUFFER_POINTER.bits() | Self::OTHER_POINTER.bits();
    }
}

/// What it takes to compute with a narrow type, and not just to load, store and convert it.
const ARITHMETIC: [(Holds, C); 3] = [(Holds::INT8, C::Int8), (Holds::INT16, C::Int16), (Holds::FLOAT16, C::Float16)];

/// What it takes to compute a logical pointer.
const POINTERS: [(Holds, C); 2] =
    [(Holds::BUFFER_POINTER, C::VariablePointersStorageBuffer), (Holds::OTHER_POINTER, C::VariablePointers)];

/// What it takes to keep a narrow type in a storage class.
const STORAGE: [(StorageClass, Holds, C); 10] = [
    (StorageClass::StorageBuffer, Holds::INT8, C::StorageBuffer8BitAccess),
    (StorageClass::StorageBuffer, Holds::BITS16, C::StorageBuffer16BitAccess),
    (StorageClass::PhysicalStorageBuffer, Holds::INT8, C::StorageBuffer8BitAccess),
    (StorageClass::PhysicalStorageBuffer, Holds::BITS16, C::StorageBuffer16BitAccess),
    (StorageClass::Uniform, Holds::INT8, C::UniformAndStorageBuffer8BitAccess),
    (StorageClass::Uniform, Holds::BITS16, C::UniformAndStorageBuffer16BitAccess),
    (StorageClass::PushConstant, Holds::INT8, C::StoragePushConstant8),
    (StorageClass::PushConstant, Holds::BITS16, C::StoragePushConstant16),
    (StorageClass::Input, Holds::BITS16, C::StorageInputOutput16),
    (StorageClass::Output, Holds::BITS16, C::StorageInputOutput16),
];

/// Types.
impl Requirements<'_> {
    /// Its parts must have been noted, except what a pointer points to: see `note_pointee`.
    pub fn note_type(&mut self, ty: Type) {
        let types = &self.module.types;
        let holds = match types[ty] {
            TypeData::Scalar(scalar) => self.note_scalar(scalar),
            TypeData::Vector { element, .. } | TypeData::Array { element, .. } => self.holds[element],
            TypeData::Matrix { column, .. } => self.holds[column],
            TypeData::Struct(_) => types.members(ty).iter().map(|member| self.holds[member.ty]).collect(),
            TypeData::Pointer(pointer) => match pointer.space {
                StorageClass::PhysicalStorageBuffer => Holds::empty(),
                StorageClass::StorageBuffer => Holds::BUFFER_POINTER,
                _ => Holds::OTHER_POINTER,
            },
            TypeData::Image(image) => {
                self.note_image(image);
                Holds::empty()
            }
            TypeData::Other { declaration, .. } => {
                self.module.args(declaration).iter().for_each(|&arg| self.note_arithmetic(self.module[arg].ty));
                Holds::empty()
            }
            TypeData::Void | TypeData::Sampler | TypeData::SampledImage(_) => Holds::empty(),
        };
        self.holds[ty] = holds;
        self.held_anywhere |= holds;
    }

    fn note_scalar(&mut self, scalar: Scalar) -> Holds {
        match scalar {
            Scalar::Int { bits: 8, .. } => return Holds::INT8,
            Scalar::Int { bits: 16, .. } => return Holds::INT16,
            Scalar::Float { bits: 16, encoding: None } => return Holds::FLOAT16,
            Scalar::Int { bits: 64, .. } => self.require(C::Int64),
            Scalar::Float { bits: 64, .. } => self.require(C::Float64),
            // The rules of storage go by width, whatever the encoding.
            Scalar::Float { encoding: Some(_), .. } => STORAGE.iter().for_each(|row| self.keep_if_declared(row.2)),
            _ => {}
        }
        Holds::empty()
    }

    fn note_image(&mut self, image: Image) {
        let is_storage = image.sampled == 2 && !matches!(image.dim, Dim::SubpassData | Dim::TileImageDataEXT);
        let rules = [
            (is_storage && image.dim == Dim::Dim1D, C::Image1D),
            (is_storage && image.dim == Dim::Rect, C::ImageRect),
            (is_storage && image.dim == Dim::Buffer, C::ImageBuffer),
            (image.dim == Dim::Cube && image.arrayed, if is_storage { C::ImageCubeArray } else { C::SampledCubeArray }),
            (is_storage && image.multisampled, C::StorageImageMultisample),
            (is_storage && image.multisampled && image.arrayed, C::ImageMSArray),
            (self.module.types.scalar_of(image.texel).is_some_and(|texel| texel.bits() == 64), C::Int64ImageEXT),
        ];
        rules.into_iter().filter(|rule| rule.0).for_each(|rule| self.require(rule.1));
        self.note_arithmetic(image.texel);
    }

    /// There is a pointer to `pointee` in `space`.
    pub fn note_pointee(&mut self, space: StorageClass, pointee: Type) {
        let mut holds = self.holds[pointee];
        if holds.is_empty() && space != StorageClass::Workgroup {
            return;
        }
        self.note_variable_pointers(holds);
        for &(_, widths, capability) in STORAGE.iter().filter(|row| row.0 == space) {
            if holds.intersects(widths) {
                holds.remove(widths);
                self.require(capability);
            }
        }
        self.note_computed(holds);
        if space == StorageClass::Workgroup && self.is_block(pointee) {
            self.require(C::WorkgroupMemoryExplicitLayoutKHR);
            let rules = [
                (Holds::INT8, C::WorkgroupMemoryExplicitLayout8BitAccessKHR),
                (Holds::BITS16, C::WorkgroupMemoryExplicitLayout16BitAccessKHR),
            ];
            self.require_for(holds, &rules);
        }
    }

    pub fn holds_narrow(&self, ty: Type) -> bool {
        self.holds[ty].intersects(Holds::NARROW)
    }

    fn is_block(&self, ty: Type) -> bool {
        self.module.types.as_struct(ty).is_some_and(|block| self.module.has(block.decorations, Decoration::Block))
    }

    fn require_for(&mut self, holds: Holds, rules: &[(Holds, C)]) {
        rules.iter().filter(|rule| holds.intersects(rule.0)).for_each(|rule| self.require(rule.1));
    }

    fn note_computed(&mut self, holds: Holds) {
        self.require_for(holds, &ARITHMETIC);
    }

    /// A value of this type is computed, passed or constant.
    pub fn note_arithmetic(&mut self, ty: Type) {
        self.note_computed(self.holds[ty]);
    }

    /// A narrow type that is never in memory still needs a capability to be declared.
    pub(super) fn note_unstored_types(&mut self) {
        if self.held_anywhere.intersects(Holds::NARROW) {
            let stored = STORAGE.iter().filter(|row| self.has(row.2)).map(|row| row.1).collect();
            self.note_computed(self.held_anywhere.difference(stored));
        }
    }

    #[inline]
    fn note_variable_pointers(&mut self, holds: Holds) {
        if holds.intersects(Holds::POINTER) {
            self.require_for(holds, &POINTERS);
            self.may_mix_buffers |= holds.contains(Holds::BUFFER_POINTER);
        }
    }

    /// Choosing between, or comparing, pointers into different buffers takes the full capability. The trace may see
    /// that where it cannot happen, so a source that did without it is believed.
    pub(super) fn note_mixed_buffers(&mut self) {
        let origin = &self.module.origin;
        let did_without = origin.capabilities.contains(&C::VariablePointersStorageBuffer)
            && !origin.capabilities.contains(&C::VariablePointers);
        if self.may_mix_buffers && !did_without && super::mixed_buffers::are_buffers_mixed(self.module) {
            self.require(C::VariablePointers);
        }
    }
}

/// Values. Their types and those of their operands must have been noted.
impl Requirements<'_> {
    #[inline(always)]
    pub fn note_value(&mut self, value: Value) {
        let module = self.module;
        if self.held_anywhere.intersects(Holds::NARROW) {
            self.note_narrow_use(value);
        }
        let asks_nothing = match (module[value].op, module.args(value)) {
            (Op::Load | Op::Store, &[pointer] | &[pointer, _]) => {
                !module.types.may_point_to(module[pointer].ty, Contents::AGGREGATE | Contents::LOGICAL_POINTER)
                    && !self.holds[module[value].ty].intersects(Holds::POINTER)
            }
            (op, _) => op.is_on_numbers() || op.glsl_number().is_some(),
        };
        if !asks_nothing {
            self.note_operands(value);
        }
    }

    #[inline(never)]
    fn note_operands(&mut self, value: Value) {
        let module = self.module;
        let (node, args) = (&module[value], module.args(value));
        match (node.op, args) {
            (Op::AccessChain | Op::InBoundsAccessChain, &[base, first, ..]) => match module.space(base) {
                Some(StorageClass::Input | StorageClass::Output) => self.note_interface_access(base, &args[1..]),
                _ if module[first].place == Place::Local => self.note_descriptor_index(value, base, first),
                _ => {}
            },
            (Op::Load | Op::Store | Op::CopyMemory, _) => {
                for &pointer in args.iter().take(2) {
                    if module.types.may_point_to(module[pointer].ty, Contents::AGGREGATE) {
                        self.note_interface_access(pointer, &[]);
                    }
                }
                self.note_variable_pointers(self.holds[node.ty]);
            }
            (Op::Variable, _) if node.place == Place::Global => {
                let is_unsized =
                    matches!(module.types[module.pointee(value)], TypeData::Array { length: Length::Runtime, .. });
                if is_unsized && self.descriptor_indexing(value).is_some() {
                    self.require(C::RuntimeDescriptorArray);
                }
            }
            (Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff, &[pointer, _]) => {
                self.note_variable_pointers(self.holds[module[pointer].ty]);
            }
            (Op::FunctionCall, _) => {
                self.note_variable_pointers(self.holds[node.ty]);
                args.iter().for_each(|&arg| self.note_argument(arg));
            }
            (
                Op::Select | Op::Phi | Op::ConstantNull | Op::Undef | Op::CompositeConstruct | Op::CompositeExtract,
                _,
            ) => self.note_variable_pointers(self.holds[node.ty]),
            (Op::PtrAccessChain | Op::UntypedPtrAccessChainKHR, _) => self.require_for(self.holds[node.ty], &POINTERS),
            (Op::ImageRead | Op::ImageSparseRead, &[image, ..]) => {
                self.note_texel_access(image, C::StorageImageReadWithoutFormat);
            }
            (Op::ImageWrite, &[image, ..]) => self.note_texel_access(image, C::StorageImageWriteWithoutFormat),
            (Op::AtomicStore, &[.., stored]) => self.note_atomic(node.op, module[stored].ty),
            (op, _) if op.class() == Class::Atomic => self.note_atomic(op, node.ty),
            // The grammar offers these a choice, but it is the group operation that decides.
            (op, _)
                if (Op::GroupNonUniformIAdd..=Op::GroupNonUniformLogicalXor).contains(&op)
                    && module.literals(value).first().is_some_and(|&kind| kind <= GroupOperation::ExclusiveScan.0) =>
            {
                self.require(C::GroupNonUniformArithmetic);
            }
            _ => {}
        }
    }

    #[inline(never)]
    fn note_narrow_use(&mut self, value: Value) {
        let module = self.module;
        let only_moves = module[value].place == Place::Local
            && matches!(
                module[value].op,
                Op::Load | Op::Store | Op::CopyObject | Op::FConvert | Op::SConvert | Op::UConvert
            );
        for &each in module.args(value).iter().chain([&value]).filter(|&&each| module[each].op != Op::TypeRef) {
            if !only_moves || module.types.is_aggregate(module[each].ty) {
                self.note_arithmetic(module[each].ty);
            }
        }
    }

    /// Without variable pointers an argument is a whole variable, and never a buffer.
    fn note_argument(&mut self, arg: Value) {
        let module = self.module;
        let is_whole = matches!(module[arg].op, Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter);
        match module.space(arg) {
            Some(StorageClass::StorageBuffer) => self.require(C::VariablePointersStorageBuffer),
            Some(StorageClass::Workgroup) if !is_whole => self.require(C::VariablePointers),
            _ => {}
        }
    }

    fn note_texel_access(&mut self, image: Value, without_format: C) {
        let image = self.module.types.as_image(self.module[image].ty);
        if image.is_some_and(|image| image.format == ImageFormat::Unknown && image.dim != Dim::SubpassData) {
            self.require(without_format);
        }
    }

    fn note_atomic(&mut self, op: Op, ty: Type) {
        let Some(scalar) = self.module.types.scalar_of(ty) else { return };
        let by_width = match op {
            _ if self.module.types.width(ty) > 1 => return self.require(C::AtomicFloat16VectorNV),
            _ if scalar.is_int() && scalar.bits() == 64 => return self.require(C::Int64Atomics),
            Op::AtomicFAddEXT => [C::AtomicFloat16AddEXT, C::AtomicFloat32AddEXT, C::AtomicFloat64AddEXT],
            Op::AtomicFMinEXT | Op::AtomicFMaxEXT => {
                [C::AtomicFloat16MinMaxEXT, C::AtomicFloat32MinMaxEXT, C::AtomicFloat64MinMaxEXT]
            }
            _ => return,
        };
        self.require(by_width[(scalar.bits() as usize / 32).min(2)]);
    }

    fn note_descriptor_index(&mut self, chain: Value, base: Value, index: Value) {
        let Some([dynamic, non_uniform]) = self.descriptor_indexing(base) else { return };
        let module = self.module;
        if [chain, index].iter().any(|&each| module.has(module[each].decorations, Decoration::NonUniform)) {
            self.require(non_uniform);
            self.keep_if_declared(dynamic);
        } else {
            self.require(dynamic);
            // The decoration may stand only on what is finally loaded or sampled.
            self.keep_if_declared(non_uniform);
        }
    }

    /// For a pointer to an array of descriptors: what it takes to index it dynamically, and non-uniformly.
    fn descriptor_indexing(&self, array: Value) -> Option<[C; 2]> {
        let (types, pointer) = (&self.module.types, self.module.pointer_type(array)?);
        let element = types.innermost_element(pointer.pointee);
        if element == pointer.pointee {
            return None;
        }
        Some(match (pointer.space, types.as_image(element).map(|image| (image.dim, image.sampled == 2))) {
            (StorageClass::Uniform, _) if self.is_block(element) => {
                [C::UniformBufferArrayDynamicIndexing, C::UniformBufferArrayNonUniformIndexing]
            }
            (StorageClass::StorageBuffer, _) if self.is_block(element) => {
                [C::StorageBufferArrayDynamicIndexing, C::StorageBufferArrayNonUniformIndexing]
            }
            (_, Some((Dim::SubpassData, _))) => {
                [C::InputAttachmentArrayDynamicIndexing, C::InputAttachmentArrayNonUniformIndexing]
            }
            (_, Some((Dim::Buffer, false))) => {
                [C::UniformTexelBufferArrayDynamicIndexing, C::UniformTexelBufferArrayNonUniformIndexing]
            }
            (_, Some((Dim::Buffer, true))) => {
                [C::StorageTexelBufferArrayDynamicIndexing, C::StorageTexelBufferArrayNonUniformIndexing]
            }
            (_, Some((_, true))) => [C::StorageImageArrayDynamicIndexing, C::StorageImageArrayNonUniformIndexing],
            _ if types.contains(element, Contents::HANDLE) => {
                [C::SampledImageArrayDynamicIndexing, C::SampledImageArrayNonUniformIndexing]
            }
            // Acceleration structures and the like have no capabilities of their own.
            (StorageClass::UniformConstant, _) if types.contains(element, Contents::OTHER) => [C::Shader, C::Shader],
            _ => return None,
        })
    }
}
