//! How shaders are run.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use spivot_verify::{Inputs, STEP_LIMIT, Tolerance, Trial};

use super::Route;
use crate::{DiagnosticKind, Error, Number};

/// The most workgroups that a dispatch may have.
const MAX_GROUPS: u64 = 1 << 20;

/// Start from the default, and set the fields that you need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How the shaders are read, and how a round trip writes them. Its target does not count.
    pub translation: crate::Options,
    /// Each seed gives one set of inputs. A comparison stops early once enough of them agreed and the branches are
    /// covered. [`run`](crate::run) takes the first.
    pub seeds: Range<u64>,
    /// Two floats are alike if they differ by at most this, plus `relative_tolerance` times the larger.
    pub absolute_tolerance: f64,
    /// See `absolute_tolerance`.
    pub relative_tolerance: f64,
    /// How many instructions all invocations of one run may execute together. `None` is a default that grows with a
    /// picture's size.
    pub step_limit: Option<u64>,
    /// Compare even where the first shader is undefined, by what a forgiving device would do: variables start as zero,
    /// an access out of bounds does nothing, and invocations that race run in lockstep.
    pub ignore_undefined: bool,
    /// A power of two from 4 to 128. By default it is the device's, or 32.
    pub subgroup_size: Option<u32>,
    /// The workgroups to dispatch. By default the seed chooses.
    pub groups: Option<[u32; 3]>,
    /// The values of specialisation constants, by id.
    pub constants: BTreeMap<u32, Number>,
    /// What runs the shaders.
    pub device: Device,
    /// What runs the second shader of a comparison instead.
    pub second_device: Option<Device>,
    /// The width and the height of what a fragment shader draws in [`run`](crate::run), and of the 2D storage images
    /// that are not given there. With it, a round trip also draws [pictures](super::Trip::pictures).
    pub picture_size: Option<[u32; 2]>,
}

impl Default for Options {
    fn default() -> Options {
        let Trial { seeds, tolerance, .. } = Trial::default();
        Options {
            translation: crate::Options::new(Route::SPIRV.target()),
            seeds,
            absolute_tolerance: tolerance.absolute,
            relative_tolerance: tolerance.relative,
            step_limit: None,
            ignore_undefined: false,
            subgroup_size: None,
            groups: None,
            constants: BTreeMap::new(),
            device: Device::default(),
            second_device: None,
            picture_size: None,
        }
    }
}

impl Options {
    /// Refuses what no shader could be run with.
    pub fn check(&self) -> Result<(), Error> {
        let volume = |extents: &[u32]| extents.iter().fold(1u64, |all, &extent| all.saturating_mul(extent.into()));
        let subgroup_size = self.inputs().subgroup_size;
        let rules = [
            (!self.seeds.is_empty(), "there must be at least one seed"),
            (self.absolute_tolerance >= 0.0 && self.relative_tolerance >= 0.0, "a tolerance must be zero or more"),
            (
                subgroup_size.is_power_of_two() && (4..=128).contains(&subgroup_size),
                "a subgroup size is a power of two from 4 to 128",
            ),
            (
                self.drivers().iter().flatten().all(|driver| driver.subgroup_size() == subgroup_size),
                "a device runs only with its own subgroup size",
            ),
            (
                self.groups.is_none_or(|groups| (1..=MAX_GROUPS).contains(&volume(&groups))),
                "a dispatch has 1 to 1,048,576 workgroups",
            ),
            (
                self.picture_size.is_none_or(|size| size.iter().all(|extent| (1..=4096).contains(extent))),
                "a picture is 1 to 4,096 pixels wide and high",
            ),
        ];
        let broken = rules.into_iter().find(|(holds, _)| !holds);
        broken.map_or(Ok(()), |(_, rule)| Err(Error::without_place(DiagnosticKind::Invalid, rule.into())))
    }

    pub(super) fn reading(&self) -> crate::Options {
        crate::Options { target: Route::SPIRV.target(), ..self.translation.clone() }
    }

    /// For the first shader and for the others. `None` is the interpreter.
    pub(super) fn drivers(&self) -> [Option<&dyn spivot_verify::Device>; 2] {
        [&self.device, self.second_device.as_ref().unwrap_or(&self.device)].map(|it| Some(&**it.driver.as_ref()? as _))
    }

    pub(super) fn inputs(&self) -> Inputs {
        let of_driver = self.drivers().into_iter().flatten().next().map(|driver| driver.subgroup_size());
        let subgroup_size = self.subgroup_size.or(of_driver).unwrap_or(Inputs::default().subgroup_size);
        Inputs { groups: self.groups, subgroup_size, ..Inputs::default() }
    }

    pub(super) fn trial(&self) -> Trial<'_> {
        Trial {
            seeds: self.seeds.clone(),
            inputs: self.inputs(),
            tolerance: Tolerance { absolute: self.absolute_tolerance, relative: self.relative_tolerance },
            step_limit: self.step_limit.unwrap_or(STEP_LIMIT),
            ignores_undefined: self.ignore_undefined,
            devices: self.drivers(),
            ..Trial::default()
        }
    }
}

/// What runs a shader. The default is spivot's interpreter, which needs no driver.
#[derive(Clone, Default)]
pub struct Device {
    driver: Option<Arc<dyn spivot_verify::Device + Send>>,
    name: Option<String>,
}

impl Device {
    /// The best Vulkan device of this machine. It is an error if there is no driver.
    #[cfg(feature = "vulkan")]
    pub fn vulkan() -> Result<Device, Error> {
        let write = |module, version| {
            let environment = crate::to_spirv::environment(crate::Target { version, ..Route::SPIRV.target() });
            spivot_backend_spirv::write(&mut spivot_passes::Steps::new(module, &mut |_, _| {}), environment)
        };
        let driver = spivot_verify::vulkan::Vulkan::open(write)
            .map_err(|error| format!("{}; the default device, the interpreter, needs none", error.message))
            .map_err(|message| Error::without_place(DiagnosticKind::Unsupported, message))?;
        Ok(Device { name: Some(driver.name().into()), driver: Some(Arc::new(driver)) })
    }
}

/// The driver's name for it, or `interpreter`.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name.as_deref().unwrap_or("interpreter"))
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Device({self})")
    }
}
