package dev.millrace.coordinator.consumer;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.GroupSettings;
import dev.millrace.coordinator.Heartbeat;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a member has said of itself.
 *
 * @param stream the latest that it has called from
 * @param assignor the one that it votes for, or empty
 * @param classic null for a member that speaks the consumer protocol
 */
record Profile(
        @Nullable String instanceId,
        int stream,
        String clientId,
        String clientHost,
        @Nullable String rack,
        int sessionTimeoutMs,
        int rebalanceTimeoutMs,
        Subscription subscription,
        String assignor,
        @Nullable Classic classic) {
    private static final int DEFAULT_REBALANCE_TIMEOUT_MS = 300_000;

    /** The protocol that a classic member is told was chosen, its metadata for that, and the metadata's version. */
    record Classic(String protocol, int version, ByteString metadata) {}

    static Profile of(Heartbeat join, GroupSettings settings) {
        return new Profile(
                        join.member().instanceId(),
                        0,
                        join.clientId(),
                        join.clientHost(),
                        null,
                        settings.sessionTimeoutMs(),
                        DEFAULT_REBALANCE_TIMEOUT_MS,
                        Subscription.NOTHING,
                        "",
                        null)
                .updatedBy(join);
    }

    Profile updatedBy(Heartbeat heartbeat) {
        return new Profile(
                instanceId,
                heartbeat.member().stream(),
                clientId,
                clientHost,
                heartbeat.rack() == null ? rack : heartbeat.rack(),
                heartbeat.sessionTimeoutMs() < 0 ? sessionTimeoutMs : heartbeat.sessionTimeoutMs(),
                heartbeat.rebalanceTimeoutMs() < 0 ? rebalanceTimeoutMs : heartbeat.rebalanceTimeoutMs(),
                heartbeat.topics() == null && heartbeat.pattern() == null
                        ? subscription
                        : new Subscription(
                                Objects.requireNonNullElse(heartbeat.topics(), subscription.topics()),
                                Objects.requireNonNullElse(heartbeat.pattern(), subscription.pattern())),
                Objects.requireNonNullElse(heartbeat.assignor(), assignor),
                classic);
    }

    Profile onStream(int next) {
        return new Profile(
                instanceId,
                next,
                clientId,
                clientHost,
                rack,
                sessionTimeoutMs,
                rebalanceTimeoutMs,
                subscription,
                assignor,
                classic);
    }

    /** Whether the two lead to the same targets. */
    boolean plansLike(Profile other) {
        return subscription.equals(other.subscription)
                && assignor.equals(other.assignor)
                && Objects.equals(instanceId, other.instanceId);
    }
}
