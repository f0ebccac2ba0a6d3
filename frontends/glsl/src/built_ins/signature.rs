//! Signatures with their types settled, and the choice among them.

use smallvec::SmallVec;
use spivot_ir::Span;

use super::call::Site;
use super::function::Passing;
use crate::check::{Checked, Checker, Conversion, Reported, overloads};
use crate::ty::Ty;

#[derive(Clone, PartialEq)]
pub struct Signature {
    pub result: Ty,
    pub params: SmallVec<[(Ty, Passing); 6]>,
}

type Conversions = SmallVec<[Conversion; 6]>;

/// No more candidates than this are listed under a message.
const MAX_NOTES: usize = 8;

impl Signature {
    pub fn new(result: Ty) -> Signature {
        Signature { result, params: SmallVec::new() }
    }

    /// Adds a parameter that takes a value.
    pub fn push(&mut self, ty: Ty) {
        self.params.push((ty, Passing::Value));
    }

    /// How each argument converts, if all do.
    pub fn conversions(&self, checker: &Checker, site: Site) -> Option<Conversions> {
        if self.params.len() != site.args.len() {
            return None;
        }
        let convert = |(&(ty, passing), arg): (&(Ty, Passing), &crate::check::Operand)| match passing {
            Passing::Out => checker.conversion(ty, arg.ty),
            Passing::Address | Passing::Interpolant | Passing::Atomic => (ty == arg.ty).then_some(Conversion::Exact),
            _ => checker.conversion(arg.ty, ty),
        };
        self.params.iter().zip(site.args).map(convert).collect()
    }

    fn describe(&self, checker: &Checker, name: &str) -> String {
        let describe = |&(ty, passing): &(Ty, Passing)| match passing {
            Passing::Out => format!("out {}", checker.describe(ty)),
            Passing::Atomic => format!("inout {}", checker.describe(ty)),
            _ => checker.describe(ty),
        };
        let params: Vec<String> = self.params.iter().map(describe).collect();
        format!("{} {name}({})", checker.describe(self.result), params.join(", "))
    }
}

/// The index of the candidate that the arguments fit best.
pub fn choose(checker: &mut Checker, site: Site, candidates: &[Signature]) -> Checked<usize> {
    let (mut viable, mut conversions) = (SmallVec::<[usize; 4]>::new(), SmallVec::<[Conversions; 4]>::new());
    for (index, candidate) in candidates.iter().enumerate() {
        if let Some(found) = candidate.conversions(checker, site) {
            viable.push(index);
            conversions.push(found);
        }
    }
    if let Some(best) = overloads::best(&conversions) {
        return Ok(viable[best]);
    }
    let (name, args) = (site.name, site.describe_args(checker));
    if viable.is_empty() {
        checker.error(site.span, format_args!("no overload of `{name}` takes `({args})`"));
        return Err(list(checker, name, candidates.iter().collect()));
    }
    checker.error(site.span, format_args!("several overloads of `{name}` fit `({args})` equally well"));
    Err(list(checker, name, viable.iter().map(|&index| &candidates[index]).collect()))
}

fn list(checker: &mut Checker, name: &str, candidates: Vec<&Signature>) -> Reported {
    for candidate in candidates.iter().take(MAX_NOTES) {
        let text = candidate.describe(checker, name);
        checker.note(Span::NONE, format_args!("candidate: `{text}`"));
    }
    if candidates.len() > MAX_NOTES {
        checker.note(Span::NONE, format_args!("and {} more", candidates.len() - MAX_NOTES));
    }
    Reported
}
