//! Hostile and huge inputs: what the fuzz targets do with their bytes, and programs that grow in one direction.

pub mod grammar;
pub mod shapes;
pub mod targets;
