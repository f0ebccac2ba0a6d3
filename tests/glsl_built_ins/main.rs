//! GLSL's built-in functions, by the instructions that they become.

mod cooperative;
mod heaps;
mod images;
mod intrinsics;
mod long_vectors;
mod math;
mod shader;
mod stages;
mod subgroups;
mod textures;
