package dev.millrace.coordinator;

import com.google.protobuf.ByteString;
import dev.millrace.proto.PartitionId;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A group and its members.
 *
 * @param epoch the group epoch, or the classic generation
 * @param assignor the server's assignor, or the classic protocol that the members chose; perhaps empty
 */
public record GroupDescription(GroupListing listing, int epoch, String assignor, List<Member> members) {
    /**
     * One member. Topics and partitions are empty for a classic member that is not a consumer.
     *
     * @param target what it will own when the group has settled
     * @param classic null for a member that speaks the consumer protocol
     */
    public record Member(
            MemberRef ref,
            String clientId,
            String clientHost,
            @Nullable String rack,
            List<String> topics,
            String pattern,
            Set<PartitionId> assignment,
            Set<PartitionId> target,
            @Nullable ClassicData classic) {}

    /** What a classic member sent and was sent. */
    public record ClassicData(ByteString metadata, ByteString assignment) {}
}
