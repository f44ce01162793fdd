package dev.millrace.metadata.state;

import dev.millrace.proto.metadata.TopicOutcome;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.pcollections.OrderedPMap;

/** The latest changes to topics by call id, oldest first, so that any controller knows a call that is sent again. */
public record RecentCalls(OrderedPMap<UUID, TopicOutcome> outcomes) {
    /** Part of the format: every node must forget a call at the same record. */
    static final int CALLS_MAX = 16_384;

    static final RecentCalls NONE = new RecentCalls(OrderedPMap.empty());

    public @Nullable TopicOutcome outcome(UUID callId) {
        return outcomes.get(callId);
    }

    RecentCalls plus(UUID callId, TopicOutcome outcome) {
        OrderedPMap<UUID, TopicOutcome> kept = outcomes.size() < CALLS_MAX
                ? outcomes
                : outcomes.minus(outcomes.keySet().iterator().next());
        return new RecentCalls(kept.plus(callId, outcome));
    }
}
