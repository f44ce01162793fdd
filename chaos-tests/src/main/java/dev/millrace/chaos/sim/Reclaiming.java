package dev.millrace.chaos.sim;

import dev.millrace.chaos.history.Keying;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.proto.Result;
import dev.millrace.storage.Log;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Requires of a healed, idle cluster that it removes what a keyed partition's settings ask it to, on every replica. */
final class Reclaiming {
    /** No longer time is waited for, and no node is held to a time if a clock has been further off. */
    private static final long WAIT_MS_MAX = 3_000;

    private static final long LOOK_PERIOD_MS = 200;

    private final SimulatedCluster cluster;
    private final Ledger.Account account;
    private final TopicSettings settings;
    private final boolean clocksAreFair;

    Reclaiming(SimulatedCluster cluster, Ledger.Account account) {
        this.cluster = cluster;
        this.account = account;
        this.settings = Objects.requireNonNull(cluster.image().topic(account.id.topicId()))
                .settings();
        this.clocksAreFair = cluster.clocks().worstMs() <= WAIT_MS_MAX;
    }

    void check() {
        if (isAwaited(settings.retentionMs())) {
            await("an empty log", node -> log(node).start() == log(node).end());
            cluster.tally().add(RarePath.IDLE_LOG_EMPTIED, 1);
        } else if (settings.retentionBytes() >= 0) {
            await("a log within its size", node -> !cluster.leads(node, account.id) || isWithinSize(node));
        }
        if (settings.compacts() && isAwaited(settings.maxCompactionLagMs())) {
            await("a cleaned log", node -> log(node).cleanedEnd() == log(node).end());
            await("one record for each key, and no old tombstone", this::isCompact);
            cluster.tally().add(RarePath.IDLE_LOG_COMPACTED, 1);
        }
        if (!account.isLossy()) {
            await(
                    "the promised start",
                    node -> log(node).start() >= account.partition.retention().promisedStart());
        }
        await("no file below the start", this::hasFreedSegments);
    }

    private boolean isAwaited(long ms) {
        return clocksAreFair && ms >= 0 && ms <= WAIT_MS_MAX;
    }

    private boolean isWithinSize(SimulatedNode node) {
        long largestBytes =
                segments(node).mapToLong(node.machine()::fileBytes).max().orElse(Long.MAX_VALUE / 2);
        return log(node).sizeBytes() <= settings.retentionBytes() + largestBytes;
    }

    private boolean isCompact(SimulatedNode node) {
        Result<ReplicaScan> scan = ReplicaScan.of(cluster, node, account.id);
        Keying keying = account.lifetime().orElseThrow().keying();
        Set<Integer> keys = new HashSet<>();
        return scan.isOk()
                && scan.value().recordsFrom(0).stream()
                        .map(Shown::value)
                        .allMatch(value -> keys.add(keying.keyOf(value)) && !isOverdue(keying, value));
    }

    private boolean isOverdue(Keying keying, int value) {
        return keying.isTombstone(value) && account.lifetime().orElseThrow().allTombstonesGoWithin(WAIT_MS_MAX);
    }

    /** Only the segment that holds the start may begin below it. */
    private boolean hasFreedSegments(SimulatedNode node) {
        Log log = log(node);
        long count =
                segments(node).filter(file -> baseOffset(file) < log.start()).count();
        return count <= (log.start() == log.end() ? 0 : 1);
    }

    private Stream<Path> segments(SimulatedNode node) {
        return node.machine().files().stream().filter(file -> SimulatedNode.isSegmentOf(account.id, file));
    }

    private static long baseOffset(Path segment) {
        String name = segment.getFileName().toString();
        return Long.parseLong(name.substring(0, name.indexOf('-')));
    }

    private Log log(SimulatedNode node) {
        return node.log(account.id);
    }

    private void await(String what, Predicate<SimulatedNode> condition) {
        for (int id : cluster.state(account.id).replicas()) {
            SimulatedNode node = cluster.node(id);
            cluster.await(
                    what + " of " + account.id + " on " + node + ", under " + settings.given(),
                    LOOK_PERIOD_MS,
                    () -> node.hasJoined() && condition.test(node));
        }
    }
}
