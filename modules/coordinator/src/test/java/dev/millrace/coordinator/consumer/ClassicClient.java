package dev.millrace.coordinator.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import com.google.protobuf.ByteString;
import dev.millrace.coordinator.ClassicGroups.Join;
import dev.millrace.coordinator.ClassicGroups.JoinOutcome;
import dev.millrace.coordinator.ClassicGroups.Protocol;
import dev.millrace.coordinator.ClassicGroups.Sync;
import dev.millrace.coordinator.ClassicGroups.Synced;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.classic.ClassicSnapshot;
import dev.millrace.coordinator.classic.ConsumerProtocol;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A classic consumer of the topic "orders". */
final class ClassicClient {
    private final Hosted hosted;
    private final boolean cooperative;
    String id = "";

    @Nullable
    String instanceId;

    int generation = -1;
    String protocolType = ConsumerProtocol.TYPE;
    String protocol;
    String userData = "";
    Set<PartitionId> owned = Set.of();
    int joins;

    ClassicClient(Hosted hosted, boolean cooperative) {
        this.hosted = hosted;
        this.cooperative = cooperative;
        protocol = cooperative ? "cooperative-sticky" : "range";
    }

    MemberRef ref() {
        return new MemberRef(id, instanceId, generation);
    }

    /** An eager member gives up everything first. */
    Join beginJoin() {
        owned = cooperative ? owned : Set.of();
        joins++;
        return new Join(
                "billing", id, instanceId, "old", "host", 10_000, 20_000, protocolType, protocols(), true, true);
    }

    Result<JoinOutcome> tryJoin() {
        return hosted.await(callback -> hosted.group.join(beginJoin(), callback));
    }

    ClassicClient join() {
        JoinOutcome outcome = tryJoin().value();
        if (outcome instanceof JoinOutcome.IdRequired required) {
            id = required.memberId();
            return join();
        }
        JoinOutcome.Joined joined = (JoinOutcome.Joined) outcome;
        assertThat(joined.leaderId()).isNotEqualTo(joined.memberId());
        id = joined.memberId();
        generation = joined.generation();
        Result<Synced> synced = hosted.await(callback -> hosted.group.sync(sync(), callback));
        assertThat(synced.value().protocol()).isEqualTo(protocol).isEqualTo(joined.protocol());
        owned = read(synced.value(), hosted.image());
        return this;
    }

    Sync sync() {
        return new Sync("billing", ref(), protocolType, protocol, Map.of());
    }

    static Set<PartitionId> read(Synced synced, MetadataImage image) {
        return ConsumerProtocol.resolve(
                ConsumerProtocol.readAssignment(synced.assignment())
                        .orElseThrow()
                        .partitions(),
                image);
    }

    Optional<ErrorCode> heartbeat() {
        Optional<Failure> failure = hosted.await(callback -> hosted.group.heartbeat(ref(), callback));
        return failure.map(Failure::code);
    }

    /** Sends a heartbeat, and joins again if it is told to. */
    void beat() {
        heartbeat().ifPresent(code -> {
            assertThat(code).isEqualTo(ErrorCode.REBALANCE_IN_PROGRESS);
            join();
        });
    }

    /** As a member of a classic group in generation 5, which last joined owning what it owns now. */
    ClassicSnapshot.Member assigned(String memberId, Set<PartitionId> assignment) {
        id = memberId;
        generation = 5;
        ByteString bytes = ConsumerProtocol.writeAssignment(1, assignment, hosted.image());
        var member = new ClassicSnapshot.Member(id, instanceId, "old", "host", 10_000, 20_000, protocols(), bytes);
        owned = Sets.union(owned, assignment);
        return member;
    }

    /** A subscription in version 1. */
    private List<Protocol> protocols() {
        List<PartitionId> named = owned.stream()
                .filter(partition -> hosted.image().partition(partition) != null)
                .toList();
        ByteArrayDataOutput out = ByteStreams.newDataOutput();
        out.writeShort(1);
        out.writeInt(1);
        out.writeUTF("orders");
        out.writeInt(userData.length());
        out.write(ByteString.copyFromUtf8(userData).toByteArray());
        out.writeInt(1);
        out.writeUTF("orders");
        out.writeInt(named.size());
        named.forEach(partition -> out.writeInt(partition.index()));
        return List.of(new Protocol(protocol, ByteString.copyFrom(out.toByteArray())));
    }
}
