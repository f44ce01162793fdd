package dev.millrace.client.internal.group;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.client.CommittedOffset;
import dev.millrace.client.StoredRecord;
import dev.millrace.client.TopicPartition;
import dev.millrace.client.internal.cluster.ScriptedCluster;
import dev.millrace.client.internal.consume.Readings;
import dev.millrace.client.internal.consume.ScriptedLogs;
import dev.millrace.client.internal.transport.ScriptedTransport.Exchange;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.GroupPlacement;
import dev.millrace.proto.v1.CommitResult;
import dev.millrace.proto.v1.ConsumeRequest;
import dev.millrace.proto.v1.ConsumeResponse;
import dev.millrace.proto.v1.Edge;
import dev.millrace.proto.v1.GroupOffset;
import dev.millrace.proto.v1.GroupPartition;
import dev.millrace.proto.v1.GroupServiceGrpc;
import dev.millrace.proto.v1.GroupSubscription;
import dev.millrace.proto.v1.Join;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A member of "billing", whose coordinator is on node 1 and played by the test. It reads "orders", also from node 1. */
final class ScriptedMember implements Member.Listener {
    static final int SESSION_MS = 10_000;
    static final int LEASE_MS = 2_000;
    static final int PROCESSING_MS = 60_000;
    static final int COMMIT_INTERVAL_MS = 1_000;
    static final int COMMIT_TIMEOUT_MS = 30_000;

    final ScriptedCluster cluster = new ScriptedCluster();
    final ScriptedLogs logs = new ScriptedLogs(cluster.transport);
    final Readings readings = new Readings(cluster.transport, cluster.view, 1 << 20, () -> {});
    final Member member;
    /** Such as {@code assigned [0, 1]}. */
    final List<String> callbacks = new ArrayList<>();

    Runnable inCallback = () -> {};
    int wakeUps;

    private final String topicId;
    private int memberEpoch;
    private long lastResponseId;
    private long lastCommitId;

    private ScriptedMember(long commitIntervalMs, boolean failsOnLoss) {
        cluster.createTopic(GroupPlacement.TOPIC, 1);
        cluster.createTopic("orders", 1, 1, 1);
        topicId = cluster.await(cluster.view.lookUp("orders", false)).id();
        var settings = new MemberSettings(
                "billing",
                "m1",
                "test",
                "",
                "",
                Edge.EDGE_START,
                SESSION_MS,
                LEASE_MS,
                PROCESSING_MS,
                commitIntervalMs,
                COMMIT_TIMEOUT_MS,
                failsOnLoss);
        member = new Member(cluster.transport, cluster.view, settings, readings, this, () -> wakeUps++);
        member.subscribe(GroupSubscription.newBuilder().addTopics("orders").build());
    }

    static ScriptedMember automatic() {
        return new ScriptedMember(COMMIT_INTERVAL_MS, false);
    }

    static ScriptedMember manual() {
        return new ScriptedMember(MemberSettings.MANUAL, false);
    }

    static ScriptedMember failingOnLoss() {
        return new ScriptedMember(COMMIT_INTERVAL_MS, true);
    }

    static TopicPartition orders(int index) {
        return new TopicPartition("orders", index);
    }

    /** Joins, and takes up these partitions at offset 0. */
    ScriptedMember owning(int... partitions) {
        poll();
        assign(0, partitions);
        answerPing();
        poll();
        requests();
        callbacks.clear();
        return this;
    }

    List<StoredRecord> take(int maxRecords) {
        try {
            return member.take(maxRecords);
        } finally {
            cluster.transport.advance(0);
        }
    }

    /** Such as {@code 0@5}. */
    List<String> poll() {
        return take(100).stream()
                .map(record -> record.partition().index() + "@" + record.offset())
                .toList();
    }

    CompletableFuture<?> commit(int partition, long offset) {
        var outcome = member.commit(Map.of(orders(partition), CommittedOffset.at(offset)));
        cluster.transport.advance(0);
        return outcome;
    }

    /** Lets time pass with every ping answered. */
    void idle(long millis) {
        for (long leftMs = millis; leftMs > 0; leftMs -= 100) {
            cluster.transport.advance(Math.min(100, leftMs));
            answerPing();
        }
    }

    List<Exchange<ConsumeRequest, ConsumeResponse>> streams() {
        cluster.transport.advance(0);
        return cluster.transport.openCalls(GroupServiceGrpc.getConsumeMethod());
    }

    Exchange<ConsumeRequest, ConsumeResponse> stream() {
        assertThat(streams()).hasSize(1);
        return streams().get(0);
    }

    Join join() {
        return stream().requests.element().getJoin();
    }

    /** What the member has said since this was last asked, but for pings: such as {@code commit [0@5]}. */
    List<String> requests() {
        var unread = stream().requests;
        List<String> said = unread.stream()
                .filter(request -> !request.hasPing())
                .map(this::describe)
                .toList();
        unread.removeIf(request -> !request.hasPing());
        return said;
    }

    private String describe(ConsumeRequest request) {
        return switch (request.getKindCase()) {
            case JOIN ->
                "join in epoch " + request.getJoin().getResume().getMemberEpoch() + " owning "
                        + request.getJoin().getResume().getOwnedList().stream()
                                .map(GroupPartition::getPartition)
                                .toList();
            case COMMIT -> {
                lastCommitId = request.getCommit().getCommitId();
                yield "commit "
                        + request.getCommit().getOffsetsList().stream()
                                .map(offset -> offset.getPartition() + "@" + offset.getOffset())
                                .toList();
            }
            case ACK -> "ack " + request.getAck();
            default -> "subscribe " + request.getSubscribe().getTopicsList();
        };
    }

    void answerPing() {
        if (!streams().isEmpty() && stream().requests.removeIf(ConsumeRequest::hasPing)) {
            respond(response -> response.setLeaseMs(LEASE_MS));
        }
    }

    void assign(long offset, int... partitions) {
        change(response -> {
            for (int partition : partitions) {
                response.addAssigned(offset(partition).setOffset(offset));
            }
        });
    }

    GroupOffset.Builder offset(int partition) {
        return GroupOffset.newBuilder().setTopic("orders").setTopicId(topicId).setPartition(partition);
    }

    void revoke(int partition) {
        change(response -> response.addRevokedBuilder()
                .setTopic("orders")
                .setTopicId(topicId)
                .setPartition(partition));
    }

    void change(Consumer<ConsumeResponse.Builder> content) {
        memberEpoch++;
        respond(content.andThen(response -> response.setId(++lastResponseId)));
    }

    /** Of the commit that {@link #requests} last showed. */
    void acceptCommit() {
        respond(response -> response.addCommits(CommitResult.newBuilder().setCommitId(lastCommitId)));
    }

    void refuseCommit(int partition, ErrorCode code) {
        respond(response -> response.addCommitsBuilder()
                .setCommitId(lastCommitId)
                .addErrorsBuilder()
                .setTopic("orders")
                .setPartition(partition)
                .setError(ScriptedCluster.error(code)));
    }

    /** Ends the stream, and waits for the next if there is to be one. */
    void end(ErrorCode code) {
        stream().end(ScriptedCluster.error(code));
        lastResponseId = 0;
        cluster.transport.advance(10);
    }

    private void respond(Consumer<ConsumeResponse.Builder> content) {
        var response = ConsumeResponse.newBuilder().setMemberId("m1").setMemberEpoch(memberEpoch);
        content.accept(response);
        stream().answer(response.build());
        cluster.transport.advance(0);
    }

    @Override
    public void onAssigned(List<TopicPartition> partitions) {
        called("assigned", partitions);
    }

    @Override
    public void onRevoked(List<TopicPartition> partitions) {
        called("revoked", partitions);
    }

    @Override
    public void onLost(List<TopicPartition> partitions) {
        called("lost", partitions);
    }

    private void called(String callback, List<TopicPartition> partitions) {
        callbacks.add(
                callback + " " + partitions.stream().map(TopicPartition::index).toList());
        inCallback.run();
    }
}
