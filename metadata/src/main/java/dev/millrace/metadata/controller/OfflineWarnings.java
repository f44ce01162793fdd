package dev.millrace.metadata.controller;

import static java.util.Objects.requireNonNull;

import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.proto.PartitionId;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Says why partitions stay without a leader, and what would cure it. One line names a few, and counts the rest. */
final class OfflineWarnings {
    private static final long CHECK_MS = 5000;
    private static final long REPEAT_MS = 60_000;
    private static final int NAMED_MAX = 5;

    private static final String GIVE_UP =
            "ask for an unclean election or set unclean.leader.election.enable=true, either of which may lose records";

    private static final Logger log = LoggerFactory.getLogger(Controller.class);

    private final Tenure tenure;
    private final Ledger ledger;
    private Set<PartitionId> offlineBefore = Set.of();
    private String lastWarning = "";
    private long lastWarningMs;

    OfflineWarnings(Tenure tenure, Ledger ledger) {
        this.tenure = tenure;
        this.ledger = ledger;
    }

    void start() {
        tenure.schedule(CHECK_MS, this::check);
    }

    static String explain(ClusterState state, PartitionId id) {
        Topic topic = requireNonNull(state.image().topic(id.topicId()));
        return "Partition " + id.index() + " of " + topic.name() + " "
                + cause(state, topic.partitions().get(id.index()));
    }

    private static String cause(ClusterState state, PartitionState partition) {
        if (partition.replicas().stream().noneMatch(state::isActive)) {
            return "has no active replica: start brokers " + partition.replicas() + ", on working disks.";
        }
        List<Integer> complete = Stream.concat(partition.eligible().stream(), partition.doubtful().stream())
                .toList();
        if (complete.isEmpty()) {
            return "lost its last complete replica to a wiped or damaged disk: " + GIVE_UP + ".";
        }
        List<Integer> absent =
                complete.stream().filter(nodeId -> !state.isActive(nodeId)).toList();
        return absent.isEmpty()
                ? "waits for brokers " + complete + " to report their logs: check their disks."
                : "waits for brokers " + absent + ", which may alone hold committed records: bring them back, or "
                        + GIVE_UP + ".";
    }

    private void check() {
        ClusterState state = ledger.state();
        Set<PartitionId> offline = state.index().watchlists().offline();
        String warning = offline.stream()
                .filter(offlineBefore::contains)
                .limit(NAMED_MAX)
                .map(id -> explain(state, id))
                .collect(Collectors.joining(" "));
        if (!warning.isEmpty() && (!warning.equals(lastWarning) || tenure.nowMs() - lastWarningMs >= REPEAT_MS)) {
            log.warn("{} partition(s) have no leader. {}", offline.size(), warning);
            lastWarningMs = tenure.nowMs();
        }
        lastWarning = warning;
        offlineBefore = offline;
        start();
    }
}
