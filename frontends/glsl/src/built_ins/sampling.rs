//! From a texture lookup to the instruction that samples, fetches or gathers.

use smallvec::{SmallVec, smallvec};
use spivot_ir::spirv::{Capability, ImageOperands};
use spivot_ir::{Op, Value};

use super::call::{Call, Site};
use super::texture_names::{Does, Lookup};
use super::texture_signatures::{self as signatures, Role, Roles, axes};
use super::{images, vendor_images};
use crate::check::{Checked, Checker, Operand, ensure};
use crate::ty::{ImageType, Precision};

/// `gl_MinProgramTexelOffset` to `gl_MaxProgramTexelOffset`. Gathers have limits that only the device knows.
const OFFSET_RANGE: std::ops::RangeInclusive<i64> = -8..=7;

struct Sampling<'c, 'a> {
    call: Call<'c, 'a>,
    roles: Roles,
    does: Does,
    image: ImageType,
}

pub fn call(checker: &mut Checker, site: Site, lookup: Lookup) -> Checked<Operand> {
    let image = site.image(checker, |image| signatures::is_suitable(lookup, image))?;
    signatures::require_samplerless(checker, site, image)?;
    let (candidates, mut roles) = signatures::overloads(checker, site, lookup, image);
    let (call, index) = Call::choosing(checker, site, &candidates)?;
    let (does, roles) = (lookup.does, roles.swap_remove(index));
    site.require_overload(call.checker, signatures::gate_of_overload(does, image, &roles))?;
    let mut sampling = Sampling { call, roles, does, image };
    let value = sampling.emit(lookup.gather_mode)?;
    let call = sampling.call;
    Ok(if does.contains(Does::SPARSE) { call.finish_as(value, Precision::High) } else { call.finish(value, 1) })
}

impl Sampling<'_, '_> {
    fn position(&self, role: Role) -> Option<usize> {
        self.roles.iter().position(|&each| each == role)
    }

    fn value(&self, role: Role) -> Option<Value> {
        let position = self.position(role)?;
        Some(self.call.values[position - usize::from(self.roles[..position].contains(&Role::Texel))])
    }

    fn emit(&mut self, gather_mode: Option<u32>) -> Checked<Value> {
        let image = if self.does.contains(Does::FETCH) { self.call.bare_image() } else { self.call.values[0] };
        let mut args: SmallVec<[Value; 6]> = smallvec![image, self.coordinate()];
        args.extend(self.reference_or_component()?);
        args.extend([Role::Granularity, Role::Coarse].into_iter().filter_map(|role| self.value(role)));
        args.extend(gather_mode.map(|mode| vendor_images::gather_mode(self.call.checker, mode)));
        let mask = self.push_image_operands(&mut args)?;
        let literals = (mask != ImageOperands::None).then_some(mask.0);
        let op = if gather_mode.is_some() { Op::ImageGatherQCOM } else { self.opcode(mask) };
        match self.position(Role::Texel) {
            Some(out) if op == Op::ImageSampleFootprintNV => {
                vendor_images::emit_footprint(&mut self.call, &args, literals.as_slice(), out)
            }
            Some(out) => self.call.emit_sparse(op, &args, literals.as_slice(), out),
            None => {
                let texel = signatures::texel_type(self.does, self.image);
                let ty = self.call.checker.lower(texel);
                let value = self.call.checker.b.builder.emit_with(op, ty, &args, literals.as_slice());
                Ok(if texel == self.call.signature.result { value } else { self.call.checker.b.splat(value, 4) })
            }
        }
    }

    /// SPIR-V ignores components that are left over, but wants a divisor right after the others.
    fn coordinate(&mut self) -> Value {
        let (given, count) = (self.call.values[1], axes(self.image) as u8);
        if !self.does.contains(Does::PROJ) {
            return given;
        }
        let components: SmallVec<[u8; 4]> = (0..count).chain([self.coordinate_width() as u8 - 1]).collect();
        self.call.checker.b.shuffle(given, &components)
    }

    fn coordinate_width(&self) -> u32 {
        self.call.signature.params[1].0.width().unwrap_or(1)
    }

    fn reference_or_component(&mut self) -> Checked<Option<Value>> {
        if self.image.is_shadow {
            let index = self.coordinate_width() - 1 - u32::from(self.does.contains(Does::PROJ));
            return Ok(self
                .value(Role::Reference)
                .or_else(|| Some(self.call.checker.b.extract(self.call.values[1], index))));
        }
        let Some((index, component)) = self.position(Role::Component).zip(self.value(Role::Component)) else {
            return Ok(self.does.contains(Does::GATHER).then(|| self.call.checker.b.i32(0)));
        };
        self.call.require_constant(index, component, "the component")?;
        let (number, span) = (self.call.checker.b.number_of(component).unwrap_or(0), self.call.site.args[index].span);
        ensure!(
            self.call.checker,
            (0..4).contains(&number),
            span,
            "the component must be 0, 1, 2 or 3, and is {number}"
        );
        Ok(Some(component))
    }

    /// Adds the optional operands in the order of their bits, and gives those.
    fn push_image_operands(&mut self, args: &mut SmallVec<[Value; 6]>) -> Checked<ImageOperands> {
        let mut lod = self.value(Role::Lod);
        if self.value(Role::Bias).is_some() || self.does.contains(Does::CLAMP) && !self.does.contains(Does::GRAD) {
            self.call.require_derivatives()?;
        }
        if self.does.contains(Does::GATHER) {
            if lod.is_some() || self.value(Role::Bias).is_some() {
                self.call.checker.declare_capability(Capability::ImageGatherBiasLodAMD);
            }
        } else if !self.does.intersects(Does::FETCH | Does::LOD | Does::GRAD) && !self.call.checker.has_derivatives() {
            // Without derivatives the base level is used.
            lod = Some(self.call.checker.b.f32(0.0));
        }
        let operands = [
            (ImageOperands::Bias, self.value(Role::Bias)),
            (ImageOperands::Lod, lod),
            (ImageOperands::Grad, self.value(Role::GradientX)),
            (ImageOperands::Grad, self.value(Role::GradientY)),
            self.offset()?,
            (ImageOperands::Sample, self.value(Role::Sample)),
            (ImageOperands::MinLod, self.value(Role::MinLod)),
        ];
        let mut mask = ImageOperands::None;
        for (bit, value) in operands {
            args.extend(value);
            mask = if value.is_some() { mask | bit } else { mask };
        }
        Ok(mask | images::memory_operands(&mut self.call, false, args))
    }

    fn offset(&mut self) -> Checked<(ImageOperands, Option<Value>)> {
        if let Some((index, offsets)) = self.position(Role::Offsets).zip(self.value(Role::Offsets)) {
            self.call.require_constant(index, offsets, "the offsets")?;
            return Ok((ImageOperands::ConstOffsets, Some(offsets)));
        }
        let Some((index, offset)) = self.position(Role::Offset).zip(self.value(Role::Offset)) else {
            return Ok((ImageOperands::None, None));
        };
        let (checker, span) = (&mut *self.call.checker, self.call.site.args[index].span);
        if !checker.b.is_early(offset) {
            if !self.call.site.name.ends_with("QCOM") {
                checker.require(
                    signatures::gate_of_varying_offset(self.does),
                    "an offset that is not constant",
                    span,
                )?;
            }
            return Ok((ImageOperands::Offset, Some(offset)));
        }
        if !self.does.contains(Does::GATHER) {
            for axis in 0..axes(self.image) {
                let part = checker.b.extract(checker.b.default_of(offset), axis);
                let number = checker.b.number_of(part).unwrap_or(0);
                ensure!(
                    checker,
                    OFFSET_RANGE.contains(&number),
                    span,
                    "an offset must be from -8 to 7, and is {number}"
                );
            }
        }
        Ok((ImageOperands::ConstOffset, Some(offset)))
    }

    fn opcode(&self, mask: ImageOperands) -> Op {
        let (does, is_shadow) = (self.does, self.image.is_shadow);
        let [plain, sparse] = match () {
            () if does.contains(Does::FOOTPRINT) => return Op::ImageSampleFootprintNV,
            () if does.contains(Does::FETCH) => [Op::ImageFetch, Op::ImageSparseFetch],
            () if does.contains(Does::GATHER) && is_shadow => [Op::ImageDrefGather, Op::ImageSparseDrefGather],
            () if does.contains(Does::GATHER) => [Op::ImageGather, Op::ImageSparseGather],
            // SPIR-V numbers the eight ways to sample in this order, both plain and sparse.
            () => [Op::ImageSampleImplicitLod, Op::ImageSparseSampleImplicitLod].map(|first| {
                let is_explicit = mask.intersects(ImageOperands::Lod | ImageOperands::Grad);
                Op(first.0
                    + u16::from(is_explicit)
                    + 2 * u16::from(is_shadow)
                    + 4 * u16::from(does.contains(Does::PROJ)))
            }),
        };
        if does.contains(Does::SPARSE) { sparse } else { plain }
    }
}
