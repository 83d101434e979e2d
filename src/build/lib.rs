//! Schedules packages and keeps the cache.
