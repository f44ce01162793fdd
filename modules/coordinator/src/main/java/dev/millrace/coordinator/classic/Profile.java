package dev.millrace.coordinator.classic;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.ClassicGroups.Join;
import dev.millrace.coordinator.ClassicGroups.Protocol;
import dev.millrace.coordinator.group.Group.Subscriptions;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a member said of itself when it last joined. */
record Profile(
        @Nullable String instanceId,
        String clientId,
        String clientHost,
        int sessionTimeoutMs,
        int rebalanceTimeoutMs,
        List<Protocol> protocols) {
    /** Stands for a member's id, its numbers and the framing of its record. */
    private static final int OVERHEAD_BYTES = 256;

    static Profile of(Join join, @Nullable String instanceId) {
        return new Profile(
                instanceId,
                join.clientId(),
                join.clientHost(),
                join.sessionTimeoutMs(),
                join.rebalanceTimeoutMs(),
                join.protocols());
    }

    /** In order of preference, each once. */
    List<String> protocolNames() {
        return protocols.stream().map(Protocol::name).distinct().toList();
    }

    /** Empty if it does not offer the protocol. */
    ByteString metadata(String protocol) {
        return protocols.stream()
                .filter(offered -> offered.name().equals(protocol))
                .map(Protocol::metadata)
                .findFirst()
                .orElse(ByteString.EMPTY);
    }

    /** What it reads, if it is a consumer. */
    Subscriptions subscriptions() {
        Set<String> topics = new LinkedHashSet<>();
        boolean opaque = false;
        for (Protocol protocol : protocols) {
            Optional<ConsumerProtocol.Subscription> read = ConsumerProtocol.readSubscription(protocol.metadata());
            read.ifPresent(subscription -> topics.addAll(subscription.topics()));
            opaque |= read.isEmpty();
        }
        return new Subscriptions(topics, opaque);
    }

    /** Roughly. */
    long sizeBytes() {
        long bytes = OVERHEAD_BYTES + bytesOf(Objects.requireNonNullElse(instanceId, "") + clientId + clientHost);
        for (Protocol protocol : protocols) {
            bytes += bytesOf(protocol.name()) + protocol.metadata().size();
        }
        return bytes;
    }

    /** No character takes more in UTF-8. */
    private static long bytesOf(String text) {
        return 3L * text.length();
    }
}
