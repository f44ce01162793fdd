package dev.millrace.metadata.controller;

import dev.millrace.metadata.ControllerSettings;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.settings.Settings;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.proto.PartitionId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;

/**
 * Gives partitions back to their preferred replicas, a few at a time. A pass notes the displaced partitions, waits, and
 * then moves those that have been quiet meanwhile, to brokers that have been too. A balanced cluster costs it nothing.
 */
final class Rebalancer {
    static final int STEP_PARTITIONS_MAX = 100;

    private static final long STEP_GAP_MS = 250;
    private static final int STEP_LOOKS_MAX = 2000;
    private static final long QUIET_MS = 5000;

    private final Tenure tenure;
    private final Ledger ledger;
    private final HandOvers handOvers;
    private final boolean isOnByFile;
    private final long intervalMs;

    /** The brokers whose run, standing or disk has changed since the pass began. */
    private final Set<Integer> unsettled = new HashSet<>();

    private boolean switchedOff;

    /** An interval of 0 turns it off. If it is then turned on for the running cluster, it has the default one. */
    Rebalancer(Tenure tenure, Ledger ledger, HandOvers handOvers, long intervalMs) {
        this.tenure = tenure;
        this.ledger = ledger;
        this.handOvers = handOvers;
        this.isOnByFile = intervalMs > 0;
        this.intervalMs = isOnByFile ? intervalMs : ControllerSettings.DEFAULTS.rebalanceIntervalMs();
    }

    void start() {
        switchedOff = !isOn();
        if (!switchedOff) {
            tenure.schedule(intervalMs, this::beginPass);
        }
    }

    void committed(MetadataChange change) {
        if (switchedOff) {
            start();
        }
        if (change.after().brokers().equals(change.before().brokers())) {
            return;
        }
        change.after().brokers().forEach((nodeId, broker) -> {
            if (!broker.equals(change.before().broker(nodeId))) {
                unsettled.add(nodeId);
            }
        });
    }

    private boolean isOn() {
        return ledger.state()
                .image()
                .settings()
                .agreed(Settings.REBALANCE_LEADERS)
                .orElse(isOnByFile);
    }

    private void beginPass() {
        ClusterState noted = ledger.state();
        Set<PartitionId> displaced = noted.index().watchlists().displaced();
        if (displaced.isEmpty()) {
            start();
            return;
        }
        unsettled.clear();
        tenure.schedule(Math.min(intervalMs, QUIET_MS), () -> step(noted.image(), displaced.iterator()));
    }

    private void step(MetadataImage noted, Iterator<PartitionId> rest) {
        if (!isOn()) {
            start();
            return;
        }
        List<PartitionId> moves = new ArrayList<>();
        for (int looks = 0; looks < STEP_LOOKS_MAX && moves.size() < STEP_PARTITIONS_MAX && rest.hasNext(); looks++) {
            PartitionId id = rest.next();
            PartitionState partition = ledger.state().image().partition(id);
            if (partition != null
                    && partition.equals(noted.partition(id))
                    && !unsettled.contains(partition.preferredLeader())) {
                moves.add(id);
            }
        }
        handOvers.begin(
                moves, rest.hasNext() ? () -> tenure.schedule(STEP_GAP_MS, () -> step(noted, rest)) : this::start);
    }
}
