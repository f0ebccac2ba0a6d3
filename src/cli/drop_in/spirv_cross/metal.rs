//! `--msl`. A host that was written for SPIRV-Cross's Metal must be able to use the output as it is, so what spivot would
//! ask of it otherwise is refused here.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, anyhow, bail, ensure};
use spivot::binding_map::Tier;
use spivot::reflection::{AuxiliaryKind, EntryPoint, Resource, ResourceKind};
use spivot::{MetalFeatures, Multiview, Options, Rename, Stage};
use spivot_passes::resource_kind;

use super::Job;
use super::indices::{Plan, Rules};
use crate::drop_in::{Words, invalid_value};

/// SPIRV-Cross's default is 1.2. This is the oldest that spivot writes.
const DEFAULT_VERSION: u32 = 20000;

const OTHER_HOST: &str = "`spivot translate` writes this for a host that follows spivot's reflection";

#[derive(Default)]
pub struct Flags {
    version: Option<u32>,
    is_ios: bool,
    tier: Option<Tier>,
    rules: Rules,
    features: MetalFeatures,
    has_multiview: bool,
    has_no_layers: bool,
    has_native_texel_buffers: bool,
}

impl Flags {
    pub fn take(&mut self, flag: &str, words: &mut Words) -> Result<bool> {
        let (rules, features) = (&mut self.rules, &mut self.features);
        match flag {
            "--msl-version" => self.version = Some(words.parsed(flag)?),
            "--msl-ios" => self.is_ios = true,
            "--msl-decoration-binding" => rules.keeps_bindings = true,
            "--msl-argument-buffers" => rules.has_argument_buffers = true,
            "--msl-argument-buffer-tier" => {
                let tier = [Tier::One, Tier::Two].get(words.parsed::<usize>(flag)?).copied();
                self.tier = Some(tier.ok_or_else(|| invalid_value(flag, "expected 0 for tier 1, or 1 for tier 2"))?);
            }
            "--msl-discrete-descriptor-set" => _ = rules.discrete_sets.insert(words.parsed(flag)?),
            "--msl-device-argument-buffer" => _ = rules.device_sets.insert(words.parsed(flag)?),
            "--msl-dynamic-buffer" => rules.dynamic_buffers.push((words.parsed(flag)?, words.parsed(flag)?)),
            "--msl-force-active-argument-buffer-resources" => rules.keeps_unused = true,
            "--msl-texture-buffer-native" => self.has_native_texel_buffers = true,
            "--msl-framebuffer-fetch" => (features.framebuffer_fetch, rules.fetches_attachments) = (true, true),
            "--msl-arrayed-subpass-input" => features.layered_attachments = true,
            "--msl-multiview" => self.has_multiview = true,
            "--msl-multiview-no-layered-rendering" => self.has_no_layers = true,
            "--msl-pad-fragment-output" => features.pad_fragment_outputs = true,
            "--msl-dispatch-base" => features.dispatch_base = true,
            // spivot always does these.
            "--msl-check-discarded-frag-stores" | "--msl-ios-use-simdgroup-functions" => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn write(&self, job: &Job, mut options: Options) -> Result<String> {
        let is_tessellation = matches!(job.stage, Stage::TessellationControl | Stage::TessellationEvaluation);
        ensure!(!is_tessellation, "spivot's tessellation takes other buffers than SPIRV-Cross's; {OTHER_HOST}");
        let (version, ending) = (self.version.unwrap_or(DEFAULT_VERSION), if self.is_ios { "-ios" } else { "" });
        let target = format!("msl{}.{}{ending}", version / 10000, version / 100 % 100);
        options.target = target
            .parse()
            .map_err(|_| anyhow!("spivot does not write {target}; --msl-version is from 20000 to 40000"))?;
        options.metal_features = self.features.clone();
        options.metal_features.from_opengl_depth = job.moves_depth;
        options.metal_features.multiview = match (self.has_multiview, self.has_no_layers) {
            (false, _) => Multiview::Off,
            (true, false) => Multiview::Layered,
            (true, true) => Multiview::Separate,
        };
        // With a name stated, a translation fails sooner than change it.
        let name = if job.entry_name == "main" { "main0" } else { job.entry_name };
        options.renames.extend(options.entry.iter().map(|old| Rename::new(old, name)));

        let module = &job.found.module;
        let is_loose = |&global| resource_kind(module, global) == Some(spivot_passes::ResourceKind::Other);
        let has_loose = self.rules.keeps_unused && module.globals.iter().any(is_loose);
        ensure!(
            !has_loose,
            "SPIRV-Cross would give a uniform outside a block a member, and spivot has no place for one"
        );

        let Plan { map, id_counts } = self.rules.plan(job.found, job.entry);
        options.binding_map = map;
        // Tier 2 fills the gaps between ids, which SPIRV-Cross leaves out. On macOS it holds nothing to the default tier.
        let has_own_ids = self.rules.keeps_bindings && self.rules.has_argument_buffers;
        options.binding_map.argument_buffer_tier =
            self.tier.unwrap_or(if self.is_ios || has_own_ids { Tier::One } else { Tier::Two });
        let mut written = job.translate(&options)?;
        // What has no effect is left out, and that would move the members after it.
        if lacks_members(&written.entry, &id_counts) {
            options.binding_map.keep_unused = true;
            written = job.translate(&options)?;
            let is_sound =
                options.binding_map.argument_buffer_tier == Tier::Two || !has_gaps(&written.entry) || has_own_ids;
            ensure!(is_sound, "in tier 1 spivot gives resources that share a binding one member; {OTHER_HOST}");
        }
        if has_own_ids && options.binding_map.argument_buffer_tier == Tier::Two {
            ensure!(
                !has_gaps(&written.entry),
                "in tier 2 spivot pads the gaps between an argument buffer's ids; {OTHER_HOST}"
            );
        }
        written.entry.resources.iter().try_for_each(|resource| self.check(resource))?;
        for buffer in &written.entry.auxiliary_buffers {
            let is_known = matches!(
                buffer.kind,
                AuxiliaryKind::BufferSizes
                    | AuxiliaryKind::DynamicOffsets
                    | AuxiliaryKind::Views
                    | AuxiliaryKind::DrawIndex
            );
            ensure!(
                is_known,
                "the shader needs a buffer that SPIRV-Cross does not have, {:?}; {OTHER_HOST}",
                buffer.kind
            );
        }
        Ok(written.accept())
    }

    fn check(&self, resource: &Resource) -> Result<()> {
        let name = &resource.name;
        let is_texel_buffer =
            matches!(resource.kind, ResourceKind::UniformTexelBuffer | ResourceKind::StorageTexelBuffer);
        if is_texel_buffer && !self.has_native_texel_buffers {
            bail!("{name:?} is a texel buffer, which spivot writes only as --msl-texture-buffer-native asks");
        }
        if resource.arguments.iter().any(|argument| {
            argument.table && (argument.id.is_some() || resource.kind == ResourceKind::CombinedImageSampler)
        }) {
            bail!("spivot lays out the unsized array {name:?} otherwise than SPIRV-Cross; {OTHER_HOST}");
        }
        ensure!(
            resource.size_index.is_none(),
            "spivot looks for the size of {name:?} elsewhere than SPIRV-Cross; {OTHER_HOST}"
        );
        Ok(())
    }
}

fn lacks_members(entry: &EntryPoint, id_counts: &BTreeMap<u32, u32>) -> bool {
    let members = members(entry);
    id_counts.iter().any(|(set, count)| members.get(set) < Some(count))
}

fn has_gaps(entry: &EntryPoint) -> bool {
    lacks_members(entry, &entry.argument_buffers.iter().map(|buffer| (buffer.set, buffer.id_count)).collect())
}

/// For each argument buffer, how many of its ids are taken.
fn members(entry: &EntryPoint) -> BTreeMap<u32, u32> {
    let (mut counts, mut seen) = (BTreeMap::new(), HashSet::new());
    for resource in &entry.resources {
        for (set, id) in resource.arguments.iter().filter_map(|argument| resource.set.zip(argument.id)) {
            *counts.entry(set).or_default() += if seen.insert((set, id)) { resource.count.unwrap_or(1) } else { 0 };
        }
    }
    counts
}
