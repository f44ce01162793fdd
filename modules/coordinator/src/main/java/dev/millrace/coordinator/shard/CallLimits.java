package dev.millrace.coordinator.shard;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.ClassicGroups;
import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.metadata.ClusterLimits;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What one call may carry. */
final class CallLimits {
    private static final int NAME_BYTES_MAX = 1_024;
    private static final int PARTITIONS_MAX = ClusterLimits.TOPIC_PARTITIONS_MAX;
    private static final long MEMBER_BYTES_MAX = 4L << 20;
    private static final long ASSIGNMENTS_BYTES_MAX = 6L << 20;

    private CallLimits() {}

    /** Older Kafka clients keep offsets under the empty name, so only a join refuses that. */
    static Optional<Failure> checkName(String group) {
        return tooLarge(ErrorCode.INVALID_GROUP_NAME, "the group's name", group.getBytes(UTF_8).length, NAME_BYTES_MAX);
    }

    static Optional<Failure> check(ClassicGroups.Join join) {
        return checkJoiner(join.group(), bytesOf(join));
    }

    static Optional<Failure> check(Heartbeat heartbeat) {
        return checkJoiner(heartbeat.group(), bytesOf(heartbeat));
    }

    static Optional<Failure> check(ClassicGroups.Sync sync) {
        return tooLarge(ErrorCode.INVALID_REQUEST, "the group's assignment", bytesOf(sync), ASSIGNMENTS_BYTES_MAX);
    }

    static Optional<Failure> checkPartitions(int count) {
        return count <= PARTITIONS_MAX
                ? Optional.empty()
                : Optional.of(ErrorCode.INVALID_REQUEST.because(
                        "the call names " + count + " partitions, and the limit is " + PARTITIONS_MAX + "; split it"));
    }

    static Optional<Failure> tooLarge(ErrorCode code, String what, long bytes, long bytesMax) {
        return bytes <= bytesMax
                ? Optional.empty()
                : Optional.of(code.because(what + " takes " + bytes + " bytes, and the limit is " + bytesMax));
    }

    static long bytesOf(ClassicGroups.Join join) {
        return lengthOf(join.memberId(), join.instanceId(), join.clientId(), join.protocolType())
                + join.protocols().stream()
                        .mapToLong(protocol ->
                                protocol.name().length() + protocol.metadata().size())
                        .sum();
    }

    static long bytesOf(ClassicGroups.Sync sync) {
        return sync.assignments().values().stream().mapToLong(ByteString::size).sum();
    }

    static long bytesOf(Heartbeat heartbeat) {
        MemberRef member = heartbeat.member();
        List<String> topics = heartbeat.topics();
        return lengthOf(
                        member.memberId(),
                        member.instanceId(),
                        heartbeat.clientId(),
                        heartbeat.rack(),
                        heartbeat.pattern())
                + (topics == null
                        ? 0
                        : topics.stream().mapToLong(String::length).sum());
    }

    private static Optional<Failure> checkJoiner(String group, long bytes) {
        return group.isEmpty()
                ? Optional.of(ErrorCode.INVALID_GROUP_NAME.because("a group with members needs a name"))
                : tooLarge(ErrorCode.INVALID_REQUEST, "the member's subscription", bytes, MEMBER_BYTES_MAX);
    }

    private static long lengthOf(@Nullable String... texts) {
        return Arrays.stream(texts)
                .mapToLong(text -> text == null ? 0 : text.length())
                .sum();
    }
}
