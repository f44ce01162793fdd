package dev.millrace.raft;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A list of entries that holds its quorum to the contract of {@link StateMachine}. */
final class CheckingMachine implements StateMachine {
    final List<ByteString> entries = new ArrayList<>();
    final Map<Long, ByteString> proposed = new HashMap<>();
    boolean joined;
    boolean leading;
    int leaderId = Quorum.NO_LEADER;
    int formerLeaderId = Quorum.NO_LEADER;
    long silentMs;
    int restores;

    private final int nodeId;
    private final History history;
    private long end;

    CheckingMachine(int nodeId, History history) {
        this.nodeId = nodeId;
        this.history = history;
    }

    @Override
    public void joined(String clusterId) {
        assertThat(joined).isFalse();
        joined = true;
        history.joined(clusterId);
    }

    @Override
    public void apply(long offset, ByteString entry) {
        assertThat(joined).isTrue();
        if (leading) {
            assertThat(entry).as("what a leader applies is its own proposal").isEqualTo(proposed.remove(offset));
        }
        history.applied(entries.size(), offset, entry);
        entries.add(entry);
    }

    @Override
    public void applied(long newEnd) {
        assertThat(newEnd).isGreaterThan(end);
        end = newEnd;
        history.reached(end, entries.size());
    }

    @Override
    public Iterable<ByteString> snapshot() {
        return List.copyOf(entries);
    }

    @Override
    public void restore(long snapshotEnd, List<ByteString> chunks) {
        assertThat(joined && !leading).isTrue();
        assertThat(chunks).isEqualTo(history.committed.subList(0, chunks.size()));
        history.reached(snapshotEnd, chunks.size());
        entries.clear();
        entries.addAll(chunks);
        restores++;
    }

    @Override
    public void leaderChanged(int newLeaderId, long term) {
        leaderId = newLeaderId;
        if (leaderId != Quorum.NO_LEADER) {
            history.leads(leaderId, term);
        }
    }

    @Override
    public void leading(long term, int formerId, long formerSilentMs) {
        assertThat(leading).isFalse();
        history.leads(nodeId, term);
        leading = true;
        formerLeaderId = formerId;
        silentMs = formerSilentMs;
    }

    @Override
    public void resigned() {
        assertThat(leading).isTrue();
        leading = false;
        proposed.clear();
    }
}
