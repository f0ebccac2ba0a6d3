//! The flags that make Metal's binding map.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use spivot::BindingMap;
use spivot::binding_map::{MappedSet, Tier};
use spivot::reflection::AuxiliaryKind;
use spivot::toml_file::BINDING_MAP_VERSION;

use crate::files;

#[derive(clap::Args)]
pub struct BindingFlags {
    /// For Metal: take indices and argument buffers from this TOML file. The flags below add to it
    #[arg(long, value_name = "FILE")]
    pub binding_map: Option<PathBuf>,
    /// For Metal: make an argument buffer of each descriptor set
    #[arg(long)]
    argument_buffers: bool,
    /// What argument buffers may ask of the device: 1 or 2 [default: 2]
    #[arg(long, value_name = "TIER")]
    argument_buffer_tier: Option<Tier>,
    /// Make no argument buffer of these descriptor sets
    #[arg(long, value_name = "SET", value_delimiter = ',')]
    discrete_sets: Vec<u32>,
    /// For Metal: also give indices to the resources that an entry point does not use
    #[arg(long)]
    keep_unused: bool,
    /// The Metal buffer index of the table of buffer sizes [default: 25]
    #[arg(long, value_name = "INDEX", value_parser = clap::value_parser!(u32).range(..31))]
    buffer_sizes_index: Option<u32>,
    /// The Metal buffer index of a buffer that the translation adds, such as dynamic-offsets=20
    #[arg(long, value_name = "KIND=INDEX", value_parser = parse_auxiliary)]
    auxiliary_buffer: Vec<(AuxiliaryKind, u32)>,
}

fn parse_auxiliary(text: &str) -> Result<(AuxiliaryKind, u32), String> {
    let parts = text.split_once('=').and_then(|(kind, index)| Some((kind.trim(), index.trim().parse().ok()?)));
    let (kind, index) = parts.ok_or("expected a kind and an index, such as buffer-sizes=20")?;
    Ok((kind.parse().map_err(|error| format!("{error}"))?, index))
}

impl BindingFlags {
    pub fn map(&self) -> Result<BindingMap> {
        let mut map = BindingMap::default();
        if let Some(path) = &self.binding_map {
            map = files::read_toml(path, BINDING_MAP_VERSION)?;
            map.check().map_err(|error| anyhow!("{}: {}", path.display(), error.diagnostics()[0].message))?;
        }
        map.argument_buffers |= self.argument_buffers;
        map.keep_unused |= self.keep_unused;
        map.argument_buffer_tier = self.argument_buffer_tier.unwrap_or(map.argument_buffer_tier);
        for &number in &self.discrete_sets {
            let mut set = MappedSet::new(number);
            set.argument_buffer = Some(false);
            map.sets.retain(|other| other.set != number);
            map.sets.push(set);
        }
        let sizes = self.buffer_sizes_index.map(|index| (AuxiliaryKind::BufferSizes, index));
        map.auxiliary_buffers.extend(self.auxiliary_buffer.iter().copied().chain(sizes));
        Ok(map)
    }
}
