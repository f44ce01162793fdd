package dev.millrace.raft;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What all the state machines of a cluster have been told, over all their runs. They must never disagree. */
final class History {
    final List<ByteString> committed = new ArrayList<>();
    private final List<Long> offsets = new ArrayList<>();
    private final Map<Long, Integer> leaderIds = new HashMap<>();
    private String clusterId;

    void joined(String id) {
        if (clusterId == null) {
            clusterId = id;
        }
        assertThat(id).as("the cluster id").isEqualTo(clusterId);
    }

    void leads(int leaderId, long term) {
        assertThat(leaderIds.computeIfAbsent(term, first -> leaderId))
                .as("the leader of term %d", term)
                .isEqualTo(leaderId);
    }

    void applied(int index, long offset, ByteString entry) {
        if (index == committed.size()) {
            committed.add(entry);
            offsets.add(offset);
        }
        assertThat(entry).as("entry %d", index).isEqualTo(committed.get(index));
        assertThat(offset).as("the offset of entry %d", index).isEqualTo(offsets.get(index));
    }

    /** A machine that has been given all below {@code end} holds this many entries. */
    void reached(long end, int count) {
        int position = Collections.binarySearch(offsets, end);
        assertThat(count).as("entries below %d", end).isEqualTo(position < 0 ? -position - 1 : position);
    }
}
