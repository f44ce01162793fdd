package dev.millrace.coordinator.classic;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.ClassicGroups.Protocol;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A classic group at one moment, from which a group of the consumer protocol can take over.
 *
 * @param protocol what the members last chose; empty if they have yet to
 * @param members oldest first
 */
public record ClassicSnapshot(int generation, String protocolType, String protocol, List<Member> members) {
    /**
     * One member.
     *
     * @param protocols in its order of preference; never empty
     * @param assignment the last that a leader gave it, or empty. A cooperative consumer may still be giving up others,
     *     which its subscription names as owned
     */
    public record Member(
            String memberId,
            @Nullable String instanceId,
            String clientId,
            String clientHost,
            int sessionTimeoutMs,
            int rebalanceTimeoutMs,
            List<Protocol> protocols,
            ByteString assignment) {}
}
