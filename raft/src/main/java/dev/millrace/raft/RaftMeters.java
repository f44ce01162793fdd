package dev.millrace.raft;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;

/** Counts the quorum's repairs. From any thread. */
record RaftMeters(Counter copiesMended, Counter filesLost, Counter snapshotsInstalled, Counter votersSwapped) {
    RaftMeters(MeterRegistry registry) {
        this(
                counter(registry, "copies.mended", "Copies of the metadata log or snapshot found damaged or torn"),
                counter(registry, "files.lost", "Times that both copies of the metadata log or snapshot were lost"),
                counter(registry, "snapshots.installed", "Metadata snapshots taken from the leader"),
                counter(registry, "voters.swapped", "Voters that this node, as leader, swapped back in"));
    }

    private static Counter counter(MeterRegistry registry, String name, String description) {
        return Counter.builder("millrace.raft." + name).description(description).register(registry);
    }
}
