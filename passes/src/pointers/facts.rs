//! What is known about each address: which of its parts are constant, and which shapes it can have.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};
use spivot_ir::spirv::Decoration;
use spivot_ir::{Module, Result, Value};

use super::flow::{Flow, Site};
use super::shapes::{NULL, Shapes, Tag};
use crate::expansion::Budget;

#[derive(Clone, Default, PartialEq)]
pub struct Fact {
    /// The tag, then the indices from the innermost outwards; `None` where it varies. Further indices are 0.
    /// Empty if no pointer ever gets here.
    pub parts: SmallVec<[Option<i32>; 4]>,
    pub is_non_uniform: bool,
    pub may_be_null: bool,
}

impl Fact {
    /// The positions of the parts that exist at run time.
    pub fn varying(&self) -> impl Iterator<Item = usize> {
        (0..self.parts.len()).filter(|&position| self.parts[position].is_none())
    }

    fn tag(&self) -> Option<Tag> {
        self.parts.first().copied().unwrap_or(Some(NULL))
    }

    fn merged(&self, other: &Fact) -> Fact {
        let part = |fact: &Fact, position| fact.parts.get(position).copied().unwrap_or(Some(0));
        let common = |position| part(self, position).filter(|&own| Some(own) == part(other, position));
        let length = self.parts.len().max(other.parts.len());
        let parts = if self.parts.is_empty() { other.parts.clone() } else { (0..length).map(common).collect() };
        Fact {
            parts,
            is_non_uniform: self.is_non_uniform || other.is_non_uniform,
            may_be_null: self.may_be_null || other.may_be_null,
        }
    }

    fn through(&self, module: &Module, shapes: &mut Shapes, chain: Value) -> Result<Fact> {
        let mut fact = self.clone();
        if self.tag() == Some(NULL) {
            return Ok(fact);
        }
        let path = shapes.path(module, chain)?;
        let constant = |value| module.constant_signed(value).map(|number| number as i32);
        match (path.step, self.tag()) {
            (None, _) => {}
            (Some(_), None) => fact.parts.fill(None),
            (Some(step), Some(tag)) => {
                let stride = module.pointer_type(module.args(chain)[0]).and_then(|pointer| pointer.stride);
                let stepping = shapes.shape(module, tag).stepping(module, stride)?;
                if let Some(part) = fact.parts.get_mut(stepping.part) {
                    *part = part.zip(constant(step)).map(|(at, by)| at.wrapping_add(by.wrapping_mul(stepping.factor)));
                }
            }
        }
        fact.parts[0] = self.tag().map(|tag| tag + path.tag_offset);
        fact.parts.insert_many(1, path.indices.iter().map(|&index| constant(index)));
        fact.is_non_uniform |= module.args(chain).iter().any(|&arg| is_non_uniform(module, arg));
        Ok(fact)
    }
}

fn is_non_uniform(module: &Module, value: Value) -> bool {
    module.has(module[value].decorations, Decoration::NonUniform)
}

pub struct Facts {
    pub flow: Flow,
    facts: Vec<Fact>,
    unreached: Fact,
    /// For each node, the one that holds its tags: itself, unless a set for each node would cost too much.
    classes: Vec<usize>,
    tags: Vec<SmallVec<[Tag; 4]>>,
}

impl Facts {
    pub fn new(module: &Module) -> Result<Facts> {
        let mut flow = Flow::new(module)?;
        let facts = propagate(module, &mut flow)?;
        let mut classes: Vec<usize> = (0..facts.len()).collect();
        let tags = gather_tags(module, &mut flow, &classes).or_else(|_| {
            classes = merged_classes(module, &flow, &facts);
            gather_tags(module, &mut flow, &classes)
        })?;
        Ok(Facts { flow, facts, unreached: Fact::default(), classes, tags })
    }

    pub fn of(&self, site: Site) -> &Fact {
        self.flow.nodes.get(&site).map_or(&self.unreached, |&node| &self.facts[node])
    }

    /// The shapes that a pointer can have when it is not null.
    pub fn tags(&self, pointer: Value) -> &[Tag] {
        self.flow.nodes.get(&Site::Value(pointer)).map_or(&[], |&node| &self.tags[self.classes[node]])
    }
}

/// For each class, its tags in order, without `NULL`. Fails if that takes more than linear time.
fn gather_tags(module: &Module, flow: &mut Flow, classes: &[usize]) -> Result<Vec<SmallVec<[Tag; 4]>>> {
    let mut leaving: Vec<SmallVec<[(usize, Tag); 2]>> = vec![SmallVec::new(); classes.len()];
    for (edges, &from) in flow.edges.iter().zip(classes) {
        for edge in edges.iter().filter(|edge| classes[edge.to] != from) {
            let path = edge.chain.map(|chain| flow.shapes.path(module, chain)).transpose()?;
            leaving[from].push((classes[edge.to], path.map_or(0, |path| path.tag_offset)));
        }
    }
    for edges in &mut leaving {
        edges.sort_unstable();
        edges.dedup();
    }
    let mut arriving: Vec<_> = flow.sources.iter().copied().filter(|source| source.1 != NULL).collect();
    let (mut tags, mut seen, mut budget) =
        (vec![SmallVec::new(); classes.len()], FxHashSet::default(), Budget::new(module));
    while let Some((class, tag)) = arriving.pop() {
        super::spend(&mut budget)?;
        if seen.insert((class, tag)) {
            tags[class].push(tag);
            arriving.extend(leaving[class].iter().map(|&(to, offset)| (to, tag + offset)));
        }
    }
    tags.iter_mut().for_each(|tags| tags.sort_unstable());
    Ok(tags)
}

/// Each part goes from unreached to constant to varying, so a node is visited a bounded number of times.
fn propagate(module: &Module, flow: &mut Flow) -> Result<Vec<Fact>> {
    let mut facts = vec![Fact::default(); flow.edges.len()];
    for (&site, &node) in &flow.nodes {
        facts[node].is_non_uniform = matches!(site, Site::Value(value) if is_non_uniform(module, value));
    }
    let mut changed = Vec::new();
    for &(node, tag) in &flow.sources {
        facts[node].parts = smallvec![Some(tag)];
        facts[node].may_be_null = tag == NULL;
        changed.push(node);
    }
    while let Some(from) = changed.pop() {
        for edge in &flow.edges[from] {
            let through = |chain| {
                facts[from].through(module, &mut flow.shapes, chain).map_err(|error| error.or_at(module[chain].span))
            };
            let arriving = edge.chain.map(through).transpose()?;
            let merged = facts[edge.to].merged(arriving.as_ref().unwrap_or(&facts[from]));
            if merged != facts[edge.to] {
                facts[edge.to] = merged;
                changed.push(edge.to);
            }
        }
    }
    Ok(facts)
}

/// Joins the nodes that hand a varying tag to one another, so that no set of tags is copied along a chain of them.
fn merged_classes(module: &Module, flow: &Flow, facts: &[Fact]) -> Vec<usize> {
    fn find(parents: &mut [usize], mut node: usize) -> usize {
        while parents[node] != node {
            parents[node] = parents[parents[node]];
            node = parents[node];
        }
        node
    }
    let mut parents: Vec<usize> = (0..facts.len()).collect();
    let keeps_shape = |chain: Value| module.pointee(chain) == module.pointee(module.args(chain)[0]);
    for from in (0..facts.len()).filter(|&node| facts[node].tag().is_none()) {
        for edge in flow.edges[from].iter().filter(|edge| edge.chain.is_none_or(keeps_shape)) {
            let (first, second) = (find(&mut parents, from), find(&mut parents, edge.to));
            parents[first.max(second)] = first.min(second);
        }
    }
    (0..facts.len()).map(|node| find(&mut parents, node)).collect()
}
