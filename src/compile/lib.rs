//! Takes one package from source to its artifact.
