//! Transform feedback and geometry streams.

use spivot_ir::spirv::{Decoration, ExecutionMode};
use spivot_ir::{Annotation, Span};

use super::layout_table::Key;
use super::lower_types::{Layout, Packing};
use super::qualifiers::{Qualifiers, Storage};
use super::types::Holds;
use super::variables::VariableId;
use super::{Checked, Checker, ensure};
use crate::ty::Ty;

#[derive(Default)]
pub struct Feedback {
    default_buffer: u32,
    default_stream: u32,
    has_streams: bool,
    buffers: [Buffer; 4],
    /// With their buffers.
    captured: Vec<(VariableId, u32)>,
    /// Every output, with its stream.
    outputs: Vec<(VariableId, u32)>,
}

#[derive(Default)]
struct Buffer {
    stride: Option<(u32, Span)>,
    /// Half-open.
    ranges: std::collections::BTreeMap<u32, u32>,
    alignment: u32,
}

impl Checker<'_> {
    /// `layout(xfb_buffer = 1, stream = 1) out;`
    pub fn set_feedback_defaults(&mut self, qualifiers: &Qualifiers) -> Checked<()> {
        let feedback = &mut self.interface.feedback;
        feedback.default_buffer = qualifiers.get(Key::XfbBuffer).unwrap_or(feedback.default_buffer);
        feedback.default_stream = qualifiers.get(Key::Stream).unwrap_or(feedback.default_stream);
        self.feedback_buffer(qualifiers, None).map(drop)
    }

    /// The buffer of an output or, with `of_block`, of a member. Takes note of its stride.
    pub fn feedback_buffer(&mut self, qualifiers: &Qualifiers, of_block: Option<u32>) -> Checked<u32> {
        let inherited = of_block.unwrap_or(self.interface.feedback.default_buffer);
        if let Some(entry) = qualifiers.entry(Key::XfbBuffer).filter(|_| of_block.is_some()) {
            ensure!(self, entry.value == inherited, entry.span, "a member must be in the `xfb_buffer` of its block");
        }
        let buffer = qualifiers.get(Key::XfbBuffer).unwrap_or(inherited);
        if let Some(entry) = qualifiers.entry(Key::XfbStride) {
            let (stride, _) =
                *self.interface.feedback.buffers[buffer as usize].stride.get_or_insert((entry.value, entry.span));
            ensure!(self, stride == entry.value, entry.span, "buffer {buffer} has a stride of {stride} already");
        }
        if let Some(entry) =
            [Key::XfbBuffer, Key::XfbOffset, Key::XfbStride].into_iter().find_map(|key| qualifiers.entry(key))
        {
            self.add_mode(ExecutionMode::Xfb, &[], entry.span)?;
        }
        Ok(buffer)
    }

    /// Places a value in a buffer, at `stated` or else as early as can be from `next` on. Gives its start and end.
    pub fn capture(&mut self, buffer: u32, ty: Ty, stated: Option<u32>, next: u32, span: Span) -> Checked<(u32, u32)> {
        ensure!(self, !self.holds(ty).contains(Holds::OPEN_ARRAY), span, "an array needs a size to be captured");
        let laid_out = self.lay_out(ty, Layout::packed(Packing::Scalar));
        let (alignment, size) = (laid_out.alignment, laid_out.size.min(1 << 20) as u32);
        let start = stated.unwrap_or(next.next_multiple_of(alignment));
        ensure!(self, start.is_multiple_of(alignment), span, "this `xfb_offset` must be a multiple of {alignment}");
        let (end, buffer) = (
            start.saturating_add(size.next_multiple_of(alignment)).min(1 << 30),
            &mut self.interface.feedback.buffers[buffer as usize],
        );
        let overlaps = buffer.ranges.range(..end).next_back().is_some_and(|(_, &its_end)| its_end > start);
        buffer.ranges.insert(start, end);
        buffer.alignment = buffer.alignment.max(alignment);
        ensure!(self, !overlaps, span, "this overlaps another output in its transform feedback buffer");
        Ok((start, end))
    }

    pub fn capture_variable(&mut self, id: VariableId, qualifiers: &Qualifiers, span: Span) -> Checked<()> {
        if self.variables[id].storage != Storage::Out {
            return Ok(());
        }
        let (buffer, offset) = (self.feedback_buffer(qualifiers, None)?, qualifiers.get(Key::XfbOffset));
        if let Some(offset) = offset {
            self.capture(buffer, self.variables[id].ty, Some(offset), 0, span)?;
            self.decorate_variable(id, &[Annotation::new(Decoration::Offset, &[offset])]);
        }
        self.note_output(id, qualifiers, offset.map(|_| buffer));
        Ok(())
    }

    pub fn note_output(&mut self, id: VariableId, qualifiers: &Qualifiers, buffer: Option<u32>) {
        let feedback = &mut self.interface.feedback;
        let stream = qualifiers.get(Key::Stream).unwrap_or(feedback.default_stream);
        feedback.has_streams |= stream != 0;
        feedback.outputs.push((id, stream));
        feedback.captured.extend(buffer.map(|buffer| (id, buffer)));
    }

    /// A stride that is not stated follows from all that the buffer captures.
    pub fn finish_feedback(&mut self) {
        let feedback = std::mem::take(&mut self.interface.feedback);
        for &(id, stream) in feedback.outputs.iter().filter(|_| feedback.has_streams) {
            self.decorate_variable(id, &[Annotation::new(Decoration::Stream, &[stream])]);
        }
        let strides = feedback.buffers.each_ref().map(|buffer| {
            let (end, alignment) = (buffer.ranges.values().copied().max().unwrap_or(0), buffer.alignment.max(1));
            let Some((stride, span)) = buffer.stride else { return end.next_multiple_of(alignment) };
            if stride < end || !stride.is_multiple_of(alignment) {
                self.error(span, format_args!("this stride must be at least {end}, and a multiple of {alignment}"));
            }
            stride
        });
        for &(id, buffer) in &feedback.captured {
            let stride = Annotation::new(Decoration::XfbStride, &[strides[buffer as usize]]);
            self.decorate_variable(id, &[Annotation::new(Decoration::XfbBuffer, &[buffer]), stride]);
        }
    }
}
