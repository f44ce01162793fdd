package dev.millrace.metadata.controller;

import dev.millrace.metadata.PartitionState;
import dev.millrace.proto.metadata.ElectionReason;
import dev.millrace.proto.metadata.PossibleLoss;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;

/** What one decision does to partitions, for the meters and for its single log line. */
final class Tally {
    /** What one unclean election may have cost. */
    record Loss(String topic, int index, int leader, PossibleLoss extent) {
        @Override
        public String toString() {
            return "Unclean election: broker " + leader + " leads partition " + index + " of " + topic
                    + ", and any records that were committed from offset " + extent.getFromOffset()
                    + " on, or after leader epoch " + extent.getLastLeaderEpoch() + ", are lost"
                    + (extent.getAbsentCount() == 0
                            ? "; every replica was heard"
                            : "; brokers " + extent.getAbsentList()
                                    + " may hold them, and will drop them when they return");
        }
    }

    final List<Loss> losses = new ArrayList<>();
    final Map<ElectionReason, Integer> elections = new EnumMap<>(ElectionReason.class);
    int shrinks;
    int expansions;
    private int leaderless;

    static String label(ElectionReason reason) {
        return reason.name().substring("ELECTION_REASON_".length()).toLowerCase(Locale.ROOT);
    }

    void count(PartitionState before, PartitionState after, ElectionReason election) {
        if (election != ElectionReason.ELECTION_REASON_UNSPECIFIED) {
            elections.merge(election, 1, Integer::sum);
        } else if (before.leader() != after.leader()) {
            leaderless++;
        }
        shrinks += after.isr().containsAll(before.isr()) ? 0 : 1;
        expansions += before.isr().containsAll(after.isr()) ? 0 : 1;
    }

    /** The end of a log line; empty if there is nothing to tell. */
    @Override
    public String toString() {
        StringJoiner parts = new StringJoiner(", ", " (", ")").setEmptyValue("");
        elections.forEach((reason, count) -> parts.add("leaders elected as " + label(reason) + ": " + count));
        if (leaderless > 0) {
            parts.add("left without a leader: " + leaderless);
        }
        if (shrinks > 0) {
            parts.add("ISRs shrunk: " + shrinks);
        }
        if (expansions > 0) {
            parts.add("ISRs expanded: " + expansions);
        }
        return parts.toString();
    }
}
