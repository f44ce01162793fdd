package dev.millrace.metadata.controller;

import static dev.millrace.proto.metadata.ElectionReason.ELECTION_REASON_ELIGIBLE;
import static dev.millrace.proto.metadata.ElectionReason.ELECTION_REASON_IN_SYNC;
import static dev.millrace.proto.metadata.ElectionReason.ELECTION_REASON_PREFERRED;
import static dev.millrace.proto.metadata.ElectionReason.ELECTION_REASON_RESIGNATION;
import static dev.millrace.proto.metadata.ElectionReason.ELECTION_REASON_UNHEALTHY_DISK;

import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.metadata.ElectionReason;
import dev.millrace.proto.metadata.PossibleLoss;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Who is to lead a partition. A pure function of these values, and the only place where that is decided.
 *
 * @param active the disk of each replica whose broker is active
 * @param reports what replicas have said of their logs since the partition lost its leader
 */
record Election(
        PartitionState partition,
        TopicSettings settings,
        Map<Integer, DiskHealth> active,
        Map<Integer, LogReport> reports) {
    /** Why an election is held. */
    enum Occasion {
        /** Something has changed. A leader that is in the ISR stays, unless its disk is a reason to move. */
        ROUTINE,
        /** As routine, but an operator wants a leader now, even at the cost of records. */
        DEMAND,
        RESIGNATION,
        /** A resignation by a leader under which the partition would stand still for good. */
        LAST_RESORT,
        PREFERENCE
    }

    /** Only an unclean winner comes with a loss. */
    record Winner(
            int nodeId, ElectionReason reason, @Nullable PossibleLoss loss) {
        Winner(int nodeId, ElectionReason reason) {
            this(nodeId, reason, null);
        }
    }

    /** The new leader, if there is to be one. */
    Optional<Winner> hold(Occasion occasion) {
        return switch (occasion) {
            case ROUTINE, DEMAND ->
                partition.isr().contains(partition.leader()) ? relieve() : fill(occasion == Occasion.DEMAND);
            case RESIGNATION -> succeed();
            case LAST_RESORT ->
                succeed()
                        .or(() -> first(
                                partition.trustedDoubtful(settings), DiskHealth.FULL, ELECTION_REASON_RESIGNATION));
            case PREFERENCE -> prefer();
        };
    }

    /** Leadership goes only from an unhealthy disk to a healthy one, so it cannot go back and forth. */
    private Optional<Winner> relieve() {
        DiskHealth disk = active.getOrDefault(partition.leader(), DiskHealth.HEALTHY);
        if (disk == DiskHealth.HEALTHY) {
            return Optional.empty();
        }
        // A full leader still serves its followers, so an eligible one will be in the ISR soon.
        List<Integer> eligible = disk == DiskHealth.STALLED ? partition.eligible() : List.of();
        return first(partition.isr(), DiskHealth.HEALTHY, ELECTION_REASON_UNHEALTHY_DISK)
                .or(() -> first(eligible, DiskHealth.HEALTHY, ELECTION_REASON_UNHEALTHY_DISK));
    }

    private Optional<Winner> fill(boolean demanded) {
        return complete().or(() -> {
            List<Integer> heard = candidates().filter(reports::containsKey).toList();
            boolean synced = settings.isSynced() && !partition.latelyUnsynced();
            return new LogComparison(partition, synced, heard, reports, demanded)
                    .winner(demanded || settings.allowsUncleanElection());
        });
    }

    /** A leader that is stopping has its own way to hand over. */
    private Optional<Winner> prefer() {
        int preferred = partition.preferredLeader();
        return active.containsKey(partition.leader()) && partition.isr().contains(preferred)
                ? first(List.of(preferred), DiskHealth.HEALTHY, ELECTION_REASON_PREFERRED)
                : Optional.empty();
    }

    /** A stalled successor would only give the partition back, and a doubtful one may be a frame short. */
    private Optional<Winner> succeed() {
        return first(partition.isr(), DiskHealth.FULL, ELECTION_REASON_RESIGNATION)
                .or(() -> first(partition.eligible(), DiskHealth.FULL, ELECTION_REASON_RESIGNATION));
    }

    /** A replica that is known to hold every committed record. A stalled one is the last choice. */
    private Optional<Winner> complete() {
        return first(partition.isr(), DiskHealth.FULL, ELECTION_REASON_IN_SYNC)
                .or(() -> first(partition.eligible(), DiskHealth.HEALTHY, ELECTION_REASON_ELIGIBLE))
                .or(() -> first(partition.isr(), DiskHealth.STALLED, ELECTION_REASON_IN_SYNC))
                .or(() -> first(partition.eligible(), DiskHealth.STALLED, ELECTION_REASON_ELIGIBLE));
    }

    /** Disks rank in the order in which {@link DiskHealth} lists them. */
    private Optional<Winner> first(List<Integer> fit, DiskHealth worst, ElectionReason reason) {
        if (fit.isEmpty()) {
            return Optional.empty();
        }
        return candidates()
                .filter(nodeId -> fit.contains(nodeId) && disk(nodeId).compareTo(worst) <= 0)
                .findFirst()
                .map(nodeId -> new Winner(nodeId, reason));
    }

    /** The active replicas other than the leader: by the health of their disks, and then in order of preference. */
    private Stream<Integer> candidates() {
        return partition.replicas().stream()
                .filter(nodeId -> nodeId != partition.leader() && active.containsKey(nodeId))
                .sorted(Comparator.comparing(this::disk));
    }

    private DiskHealth disk(int nodeId) {
        return active.getOrDefault(nodeId, DiskHealth.OFFLINE);
    }
}
