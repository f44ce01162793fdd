package dev.millrace.metadata.controller;

import dev.millrace.proto.PartitionId;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Queue;
import java.util.Set;

/**
 * Moves leadership to preferred replicas in two entries. The first names the successor, at which the leader holds new
 * writes. The second elects it, when the leader says that those in flight are replicated, or has taken too long.
 */
final class HandOvers {
    private static final long DRAIN_WAIT_MS = 500;

    /** Hand-overs that began together. Those at the head that have ended are dropped. */
    private record Batch(Queue<PartitionId> open, Runnable onEnded) {}

    private final Tenure tenure;
    private final Ledger ledger;
    private final LeaderDecisions leaders;
    private final List<Batch> batches = new ArrayList<>();

    HandOvers(Tenure tenure, Ledger ledger, LeaderDecisions leaders) {
        this.tenure = tenure;
        this.ledger = ledger;
        this.leaders = leaders;
    }

    /** Sees to the end of what the last controller began. */
    void takeOver() {
        begin(ledger.state().index().watchlists().handingOver(), () -> {});
    }

    /** The partitions must exist. The task runs once each has moved, or proved unable to; that may be now. */
    void begin(Collection<PartitionId> partitions, Runnable onEnded) {
        Draft draft = ledger.draft();
        Queue<PartitionId> open = new ArrayDeque<>();
        for (PartitionId id : partitions) {
            if (leaders.beginHandOver(draft, id)) {
                open.add(id);
            }
            draft.allowCut();
        }
        ledger.propose(draft);
        if (open.isEmpty()) {
            onEnded.run();
            return;
        }
        batches.add(new Batch(open, onEnded));
        tenure.schedule(DRAIN_WAIT_MS, () -> end(open));
    }

    void end(Collection<PartitionId> partitions) {
        ledger.decideEach(partitions, leaders::endHandOver, "Handed partitions back to their preferred replicas");
        Set<PartitionId> underWay = ledger.state().index().watchlists().handingOver();
        for (Batch batch : List.copyOf(batches)) {
            while (!batch.open().isEmpty() && !underWay.contains(batch.open().element())) {
                batch.open().remove();
            }
            if (batch.open().isEmpty() && batches.remove(batch)) {
                batch.onEnded().run();
            }
        }
    }
}
