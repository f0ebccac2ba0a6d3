//! What a comparison found. The fields are those of the JSON, which leaves out what is absent.

use std::fmt;

use serde::Serialize;

use crate::diagnostic::Printable;
use crate::{BinaryLocation, Diagnostic, Error, Location, Stage};

/// The comparison of one entry point in two shaders.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Judgement {
    /// Its name in the first shader that has it.
    pub entry: String,
    /// Its stage there.
    pub stage: Stage,
    /// What was found.
    pub verdict: Verdict,
    /// For [`Verdict::Differs`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<Difference>,
    /// Why nothing could be compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Remark>,
    /// The first undefined thing that the first shader did, whatever the verdict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<Fault>,
    /// Of the first shader, on the seeds that were judged.
    pub coverage: Coverage,
    /// How many sets of inputs were generated.
    pub seeds_tried: u32,
    /// Those on which the first shader was defined and wrote something.
    pub seeds_judged: u32,
    /// How many values differed, and were set aside since they also move with rounding or the order of invocations.
    pub unstable_values: u64,
}

/// It displays in words, such as `not judged`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// Both wrote the same on every input that was judged.
    Same,
    /// They wrote different things, or a round trip changed the interface.
    Differs,
    /// The first shader did something undefined on every input on which it wrote something.
    Undefined,
    /// A shader cannot be run, or wrote nothing.
    NotJudged,
    /// In a round trip: the route's language cannot express the shader.
    Refused,
    /// In a round trip, a fault or a gap of spivot: it failed to write the shader, or cannot read what it wrote.
    Broken,
}

/// The first thing in which two shaders differ.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// Absent for a difference in the interface.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// A binding, an output, or a property such as the workgroup size.
    pub resource: String,
    /// The variable and the way into it, as in `particles.items[3].position.x`. It may be empty.
    pub member: String,
    /// Such as `invocation (3, 0, 0)` or `pixel (1, 2)`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub invocation: Option<String>,
    /// What each shader has.
    pub values: [String; 2],
    /// In each shader, the store or the declaration.
    pub places: [Place; 2],
}

/// Something that a shader did, and that has no defined result.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Fault {
    /// What sort of thing it did.
    pub kind: FaultKind,
    /// What it did.
    pub message: String,
    /// Where.
    pub place: Place,
    /// Such as `invocation (3, 0, 0)`.
    pub invocation: String,
    /// The seed of the inputs.
    pub seed: u64,
    /// The other access of a race, or where an undefined value came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub related: Option<Remark>,
}

/// What sort of thing a [`Fault`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum FaultKind {
    OutOfBounds,
    NullAccess,
    Uninitialised,
    UndefinedResult,
    DataRace,
    DivergentBarrier,
    Unreachable,
    StepLimit,
}

/// How many ways out of branches were taken: an `if` has two, and a `switch` one for each case.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Coverage {
    /// How many there are.
    pub ways: u32,
    /// How many were taken.
    pub taken: u32,
    /// The first 16 branches with a way that was never taken.
    pub missed: Vec<Place>,
}

/// A message about a place. It displays as one line.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Remark {
    /// What there is to say.
    pub message: String,
    /// What it speaks of.
    pub place: Place,
}

/// A place in a shader, as exactly as it is known. It displays as `FILE:LINE:COLUMN`, or as an instruction.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Place {
    /// The name that the input was given.
    pub input: String,
    /// In text, or in the source of a binary that has debug information.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// In a SPIR-V binary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binary_location: Option<BinaryLocation>,
    /// The text of that line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

impl From<&Diagnostic> for Place {
    fn from(diagnostic: &Diagnostic) -> Place {
        let Diagnostic { input, location, binary_location, .. } = diagnostic.clone();
        let text = location.as_ref().and_then(|location| Some(location.excerpt.as_ref()?.line().into()));
        Place { input, location, binary_location, text }
    }
}

/// Its first diagnostic.
impl From<&Error> for Remark {
    fn from(error: &Error) -> Remark {
        Remark { message: error.diagnostics[0].message.clone(), place: (&error.diagnostics[0]).into() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&self.location, &self.binary_location) {
            (Some(location), _) => write!(f, "{location}"),
            (None, Some(BinaryLocation { offset, instruction })) => {
                write!(f, "{} ({instruction} at byte offset {offset:#x})", Printable(&self.input))
            }
            (None, None) => write!(f, "{}", Printable(&self.input)),
        }
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.place, Printable(&self.message))
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Verdict::Same => "same",
            Verdict::Differs => "differs",
            Verdict::Undefined => "undefined",
            Verdict::NotJudged => "not judged",
            Verdict::Refused => "refused",
            Verdict::Broken => "broken",
        })
    }
}
