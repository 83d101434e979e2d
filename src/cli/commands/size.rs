//! `size`.

use std::io::Write;

use gantry_build::Sizes;
use gantry_stdmod::describe;

use super::Invocation;
use crate::{Failure, Outcome};

pub fn size(Invocation { arguments, .. }: &Invocation) -> Outcome {
    let [path] = &arguments.operands[..] else { return Err(Failure::Usage("size takes one executable".to_string())) };
    let bytes = std::fs::read(path).map_err(|cause| format!("{path}: {}", describe(&cause)))?;
    let sizes = Sizes::of(&bytes).map_err(|cause| format!("{path}: {cause}"))?;
    // A reader such as `head` may stop early.
    let _ = std::io::stdout().write_all(sizes.to_string().as_bytes());
    Ok(())
}
