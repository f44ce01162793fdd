package dev.millrace.coordinator.shard;

import dev.millrace.coordinator.GroupListing;
import dev.millrace.coordinator.GroupListing.Kind;
import dev.millrace.coordinator.GroupListing.State;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;

/** Counts a node's groups and what they hold, to show them and to bound them. */
final class Census {
    private static final int LIVE_GROUPS_MAX = 100_000;

    /** Past this no member is let in, and past twice this none may bring more data. */
    private static final long MEMBER_BYTES_MAX = 128L << 20;

    private record Status(Kind kind, State state) {}

    final Counter commits;
    final Counter rebalances;
    final Counter expiredOffsets;

    private final AtomicInteger liveGroups = new AtomicInteger();
    private final AtomicLong memberBytes = new AtomicLong();
    private volatile Map<Status, Long> groupsByStatus = Map.of();
    private volatile int members;

    Census(MeterRegistry meters) {
        commits = meters.counter("millrace.group.commits");
        rebalances = meters.counter("millrace.group.rebalances");
        expiredOffsets = meters.counter("millrace.group.offsets.expired");
        Gauge.builder("millrace.group.members", () -> members).register(meters);
        Gauge.builder("millrace.group.state", memberBytes::get)
                .baseUnit("bytes")
                .register(meters);
        for (Status status : List.of(
                new Status(Kind.CLASSIC, State.PREPARING_REBALANCE),
                new Status(Kind.CLASSIC, State.COMPLETING_REBALANCE),
                new Status(Kind.CLASSIC, State.STABLE),
                new Status(Kind.CONSUMER, State.RECONCILING),
                new Status(Kind.CONSUMER, State.STABLE))) {
            Gauge.builder("millrace.groups", () -> groupsByStatus.getOrDefault(status, 0L))
                    .tag("protocol", status.kind().name().toLowerCase(Locale.ROOT))
                    .tag("state", status.state().name().toLowerCase(Locale.ROOT))
                    .register(meters);
        }
    }

    void addLiveGroups(int count) {
        liveGroups.addAndGet(count);
    }

    void addBytes(long bytes) {
        memberBytes.addAndGet(bytes);
    }

    /** Why a call that brings this much data has no room. */
    Optional<Failure> whyFull(boolean isNewGroup, boolean isNewMember, long bytes) {
        if (isNewGroup && liveGroups.get() >= LIVE_GROUPS_MAX) {
            return full(LIVE_GROUPS_MAX + " groups with members");
        }
        if (memberBytes.get() + bytes > (isNewMember ? MEMBER_BYTES_MAX : 2 * MEMBER_BYTES_MAX)) {
            return full((MEMBER_BYTES_MAX >> 20) + " MiB of members' subscriptions and assignments");
        }
        return Optional.empty();
    }

    /** Meters are read on other threads, and so show what this last saw. */
    void show(List<GroupListing> live) {
        groupsByStatus = live.stream()
                .collect(
                        Collectors.groupingBy(group -> new Status(group.kind(), group.state()), Collectors.counting()));
        members = live.stream().mapToInt(GroupListing::memberCount).sum();
    }

    private static Optional<Failure> full(String limit) {
        return Optional.of(ErrorCode.GROUP_FULL.because("the coordinator is at its limit of " + limit
                + "; stop consumers that are not needed, or add brokers"));
    }
}
