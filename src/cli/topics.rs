//! Prints the `tracing` events that the flags ask for.

use gantry_base::topic;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::Subscriber;
use tracing_subscriber::layer::SubscriberExt;

use crate::flags::Flags;

pub fn subscribe(Flags { build, .. }: &Flags) {
    let topics = [
        (build.verbose, topic::PACKAGES),
        (build.trace, topic::STEPS),
        (build.explain, topic::REASONS),
        (build.timings, topic::TIMINGS),
    ];
    if topics.iter().all(|&(is_on, _)| !is_on) {
        return;
    }
    let wanted: Targets = topics.into_iter().filter(|&(is_on, _)| is_on).map(|(_, name)| (name, Level::INFO)).collect();
    let bare = Subscriber::builder().without_time().with_level(false).with_target(false).with_writer(std::io::stderr);
    // `watch` opens a session for each build, with the same flags.
    let _ = tracing::subscriber::set_global_default(bare.finish().with(wanted));
}
