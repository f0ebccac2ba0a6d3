//! GLSL's built-in functions, by the instructions that they become.

mod images;
mod math;
mod shader;
mod stages;
mod subgroups;
mod textures;
