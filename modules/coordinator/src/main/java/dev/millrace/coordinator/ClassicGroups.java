package dev.millrace.coordinator;

import com.google.protobuf.ByteString;
import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Kafka's classic protocol, in which one member assigns. Callbacks are as in {@link Groups}. */
public interface ClassicGroups {
    /** A way to assign that a member offers, with its data for it. */
    record Protocol(String name, ByteString metadata) {}

    /**
     * A member asks to be in the next generation.
     *
     * @param memberId empty on a first join
     * @param asksForId whether a first join is to be answered with {@link JoinOutcome.IdRequired}
     * @param canSkipAssignment whether a returning static leader can be told not to assign
     */
    record Join(
            String group,
            String memberId,
            @Nullable String instanceId,
            String clientId,
            String clientHost,
            int sessionTimeoutMs,
            int rebalanceTimeoutMs,
            String protocolType,
            List<Protocol> protocols,
            boolean asksForId,
            boolean canSkipAssignment) {}

    /** What the leader learns of a member. */
    record Peer(String memberId, @Nullable String instanceId, ByteString metadata) {}

    /** How a join that did not fail ended. */
    sealed interface JoinOutcome {
        /** Join again with this id. */
        record IdRequired(String memberId) implements JoinOutcome {}

        /** Only the leader is given the members. */
        record Joined(
                String memberId,
                int generation,
                String protocolType,
                String protocol,
                String leaderId,
                boolean skipAssignment,
                List<Peer> members)
                implements JoinOutcome {}
    }

    /** A member asks for its assignment; the leader brings everyone's, by member id. */
    record Sync(
            String group,
            MemberRef member,
            @Nullable String protocolType,
            @Nullable String protocol,
            Map<String, ByteString> assignments) {}

    /** A member's assignment. */
    record Synced(String protocolType, String protocol, ByteString assignment) {}

    void join(Join join, Consumer<Result<JoinOutcome>> callback);

    void sync(Sync sync, Consumer<Result<Synced>> callback);

    /** The callback gets nothing if all is well. */
    void heartbeat(String group, MemberRef member, Consumer<Optional<Failure>> callback);

    /** The callback gets an outcome for each member, in order. Epochs are ignored. */
    void leave(String group, List<MemberRef> members, Consumer<Result<List<Optional<Failure>>>> callback);
}
