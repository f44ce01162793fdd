package dev.millrace.coordinator.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Membership;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A member of the consumer protocol, whose fields a test sets before it calls. */
final class Client {
    private final Hosted hosted;
    String id;

    @Nullable
    String instanceId;

    int epoch;
    int stream;
    int sessionTimeoutMs = -1;
    int rebalanceTimeoutMs = -1;

    @Nullable
    List<String> topics;

    @Nullable
    String pattern;

    @Nullable
    String assignor;

    @Nullable
    Set<PartitionId> owned = Set.of();

    Client(Hosted hosted, String id, String... topics) {
        this.hosted = hosted;
        this.id = id;
        this.topics = List.of(topics);
    }

    MemberRef ref() {
        return new MemberRef(id, instanceId, epoch, stream);
    }

    Heartbeat heartbeat(long maxWaitMs) {
        return new Heartbeat(
                "billing",
                ref(),
                "client",
                "host",
                null,
                sessionTimeoutMs,
                rebalanceTimeoutMs,
                topics,
                pattern,
                assignor,
                owned,
                maxWaitMs);
    }

    /** Sends a heartbeat, and takes no notice of the answer. */
    Result<Membership> send() {
        return hosted.await(callback -> hosted.group.heartbeat(heartbeat(0), callback));
    }

    /** Sends a heartbeat, and does as it is told. */
    Client beat() {
        return obey(send().value());
    }

    Client obey(Membership membership) {
        id = membership.memberId();
        epoch = membership.epoch();
        owned = membership.assignment() == null ? owned : membership.assignment();
        return this;
    }

    /** The list gets the answer when it comes. */
    List<Result<Membership>> park(long maxWaitMs) {
        List<Result<Membership>> answers = new ArrayList<>();
        hosted.group.heartbeat(heartbeat(maxWaitMs), answers::add);
        hosted.simulation.runFor(5);
        return answers;
    }

    /** Keeps a heartbeat parked and obeys at once, as a node does for a gRPC member. */
    void follow() {
        hosted.group.heartbeat(heartbeat(60_000), answer -> obey(answer.value()).follow());
    }

    void leave(int leaveEpoch) {
        epoch = leaveEpoch;
        assertThat(send().value().epoch()).isEqualTo(leaveEpoch);
    }

    ErrorCode refusal() {
        return send().failure().code();
    }

    Optional<ErrorCode> commitRefusal(int inEpoch, Set<PartitionId> partitions) {
        return hosted.group
                .whyNoCommit(new MemberRef(id, instanceId, inEpoch, stream), partitions)
                .map(Failure::code);
    }
}
