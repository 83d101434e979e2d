//! Machine code and data, ready to link.
