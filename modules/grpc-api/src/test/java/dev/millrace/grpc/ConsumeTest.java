package dev.millrace.grpc;

import static dev.millrace.grpc.ScriptedPartition.ID;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.coordinator.Offset;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.v1.Commit;
import dev.millrace.proto.v1.ConsumeRequest;
import dev.millrace.proto.v1.ConsumeResponse;
import dev.millrace.proto.v1.Edge;
import dev.millrace.proto.v1.GroupOffset;
import dev.millrace.proto.v1.GroupSubscription;
import dev.millrace.proto.v1.Join;
import dev.millrace.proto.v1.PartitionTrouble;
import dev.millrace.proto.v1.Ping;
import dev.millrace.proto.v1.Record;
import dev.millrace.proto.v1.Resume;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import dev.millrace.service.Service;
import io.grpc.Status;
import io.netty.buffer.Unpooled;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** One member, with a coordinator and a log that fail as the test says, and a client that may misbehave. */
class ConsumeTest {
    private static final long MOMENT_MS = 50;
    private static final long BACKLOG_REQUESTS = Consume.BACKLOG_BYTES_MAX / Consume.REQUEST_BYTES_MIN;

    private final Simulation sim = new Simulation(1);
    private final Machine node = sim.addMachine("node");
    private final ScriptedPartition partition = new ScriptedPartition(node.loop());
    private final ScriptedCoordinator coordinator = new ScriptedCoordinator(node.loop());
    private final Service service = partition.service(coordinator);
    private final ScriptedTransport<ConsumeResponse> stream = new ScriptedTransport<>();
    private final Call<ConsumeResponse> call =
            stream.start(node.loop(), started -> Consume.start(service, new TopicLookup(service), started));
    private int requestsSent;

    ConsumeTest() {
        partition.lead(1, List.of(0, 0, 1));
    }

    @Test
    @Tag("A41")
    void aRevocationIsConfirmedOnlyOnceItsCommitIsMadeHoweverLongThatTakes() {
        join(terms());
        coordinator.commitTrouble = ErrorCode.TIMED_OUT.because("slow");
        coordinator.assignment = Set.of();
        sim.runFor(MOMENT_MS);
        acknowledge();
        sim.runFor(5000);
        assertThat(coordinator.events).isEmpty();

        coordinator.commitTrouble = null;
        sim.runFor(2 * MOMENT_MS);

        assertThat(coordinator.events).containsExactly("commit 3", "release");
        assertThat(coordinator.offsets.get(ID).leaderEpoch()).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource({"DISK_FULL, false", "TIMED_OUT, true", "STALE_MEMBER_EPOCH, false"})
    void anAutomaticCommitThatFailsEndsTheStreamEvenAsItCloses(ErrorCode code, boolean outcomeUnknown) {
        join(terms());
        coordinator.commitTrouble = code.because("no");
        acknowledge();
        node.run(call::onHalfClose);
        sim.runFor(Commits.PATIENCE_MS + 1000);

        assertThat(stream.error.getReason()).isEqualTo(code.name());
        assertThat(stream.error.getOutcomeUnknown()).isEqualTo(outcomeUnknown);
        assertThat(coordinator.events).containsExactly("leave");
    }

    @Test
    void aMemberLeavesOnceItsNodeHasLongBeenCutOffFromALeader() {
        join(terms());
        for (boolean cutOff : List.of(true, false, true)) {
            partition.cutOff = cutOff;
            sim.runFor(Consume.CUT_OFF_MS_MAX - 1000);
        }
        assertThat(coordinator.events).isEmpty();

        sim.runFor(3000);

        assertThat(stream.error.getReason()).isEqualTo("LEADER_NOT_AVAILABLE");
        assertThat(coordinator.events).containsExactly("leave");
    }

    @Test
    void theEndIsNotAnnouncedUntilItIsCommitted() {
        coordinator.commitTrouble = ErrorCode.COORDINATOR_NOT_AVAILABLE.because("moving");
        join(terms().setStartAt(Edge.EDGE_END));
        sim.runFor(1000);
        assertThat(stream.sent).allMatch(response -> response.getAssignedCount() == 0);

        coordinator.commitTrouble = null;
        sim.runFor(2 * MOMENT_MS);

        assertThat(last().getAssigned(0).getOffset()).isEqualTo(3);
        assertThat(coordinator.events).containsExactly("commit 3");
    }

    @ParameterizedTest
    @CsvSource({
        "0, -1, EDGE_END, OFFSET_OUT_OF_RANGE, 1",
        "9, -1, EDGE_START, OFFSET_OUT_OF_RANGE, 1",
        "9, -1, EDGE_END, OFFSET_OUT_OF_RANGE, 3",
        "3, 0, EDGE_END, LOG_DIVERGED, 2"
    })
    void aMemberIsToldBeforeItReadsOnFromElsewhere(long offset, int epoch, Edge edge, String reason, long movedTo) {
        partition.start = 1;
        coordinator.offsets.put(ID, new Offset(offset, epoch, ""));
        join(terms().setStartAt(edge));

        PartitionTrouble trouble = last().getTroubles(0);
        assertThat(trouble.getError().getReason()).isEqualTo(reason);
        assertThat(trouble.getMovedTo()).isEqualTo(movedTo);
        assertThat(coordinator.events).isEmpty();

        acknowledge();
        sim.runFor(MOMENT_MS);
        assertThat(coordinator.events).containsExactly("commit " + movedTo);
        assertThat(offsetsRead()).isEqualTo(List.of(0L, 1L, 2L).subList((int) movedTo, 3));
    }

    @Test
    void aLogThatCannotBeReadIsReportedAndReadOnLater() {
        partition.trouble = ErrorCode.STORAGE_ERROR.because("damaged");
        join(terms());
        sim.runFor(Bookmark.PATIENCE_MS + 500);
        assertThat(last().getTroubles(0).hasMovedTo()).isFalse();

        partition.trouble = null;
        acknowledge();
        sim.runFor(2000);
        assertThat(offsetsRead()).containsExactly(0L, 1L, 2L);
    }

    @Test
    void responsesShrinkForASlowMemberAndGrowForAQuickOne() {
        partition.lead(1, Collections.nCopies(20_000, 1));
        join(terms());
        for (int round = 0; round < 3; round++) {
            int unhandled = (int) (offsetsRead().size() - committed());
            sim.runFor(unhandled * 10L);
            acknowledge();
            sim.runFor(MOMENT_MS);
        }
        long unhandled = offsetsRead().size() - committed();
        assertThat(unhandled * 10).isBetween(Window.HANDLING_MS, Window.RESPONSES_MAX * Window.HANDLING_MS);

        for (int round = 0; round < 4; round++) {
            acknowledge();
            sim.runFor(MOMENT_MS);
        }
        assertThat(offsetsRead()).hasSize(20_000).isSorted();
    }

    @Test
    void commitsThatQueueGoAsOneAndAFloodOfThemIsHeldBack() {
        join(terms().setManualCommit(true));
        coordinator.commitTrouble = ErrorCode.COORDINATOR_LOADING.because("wait");
        while (stream.requested > requestsSent) {
            var offset = GroupOffset.newBuilder().setTopic("t").setOffset(requestsSent);
            send(ConsumeRequest.newBuilder().setCommit(Commit.newBuilder().addOffsets(offset)));
            sim.runFor(1);
        }
        assertThat(requestsSent).isEqualTo(1 + BACKLOG_REQUESTS);

        coordinator.commitTrouble = null;
        sim.runFor(2 * MOMENT_MS);

        assertThat(coordinator.events).containsExactly("commit 1", "commit " + BACKLOG_REQUESTS);
        assertThat(stream.sent).filteredOn(sent -> sent.getCommitsCount() == 1).hasSize((int) BACKLOG_REQUESTS);
        assertThat(stream.requested).isGreaterThan(requestsSent);
    }

    @Test
    void aClientThatPingsAndDoesNotReadIsHeldBack() {
        join(terms());
        stream.ready = false;
        while (stream.requested > requestsSent) {
            send(ConsumeRequest.newBuilder().setPing(Ping.getDefaultInstance()));
            sim.runFor(1);
        }
        assertThat(stream.sent).noneMatch(ConsumeResponse::hasLeaseMs);

        stream.ready = true;
        node.run(call::onReady);
        assertThat(stream.sent).filteredOn(ConsumeResponse::hasLeaseMs).hasSize((int) BACKLOG_REQUESTS);
    }

    @Test
    @Tag("A41")
    void aNodeThatWakesAfterItsLeaseSendsNoMoreRecords() {
        partition.lead(1, Collections.nCopies(1000, 1));
        join(terms());
        int responses = stream.sent.size();

        node.leapMonotonicClock(Terms.SESSION_TIMEOUT_MS);
        acknowledge();
        node.run(call::onReady);

        assertThat(stream.sent).hasSize(responses);
        assertThat(stream.status.getCode()).isEqualTo(Status.Code.UNAVAILABLE);
    }

    static Stream<Join.Builder> badJoins() {
        return Stream.of(
                terms().clearGroup(),
                terms().clearSubscription(),
                terms().setAckTimeoutMs(-1),
                terms().setStartAtValue(7),
                terms().setResume(Resume.newBuilder().setMemberId("x".repeat(65))),
                terms().setResume(Resume.newBuilder().setMemberId("m").setMemberEpoch(-1)));
    }

    @ParameterizedTest
    @MethodSource("badJoins")
    void aBadJoinIsRefused(Join.Builder join) {
        join(join);

        assertThat(stream.status.getCode()).isEqualTo(Status.Code.INVALID_ARGUMENT);
        assertThat(coordinator.events).isEmpty();
    }

    static Stream<ConsumeRequest.Builder> badRequests() {
        var noOffset = GroupOffset.newBuilder().setTopic("t");
        var twice = noOffset.clone().setOffset(1);
        return Stream.of(
                ConsumeRequest.newBuilder(),
                ConsumeRequest.newBuilder().setJoin(terms()),
                ConsumeRequest.newBuilder().setAck(99),
                ConsumeRequest.newBuilder().setCommit(Commit.newBuilder().addOffsets(noOffset)),
                ConsumeRequest.newBuilder()
                        .setCommit(Commit.newBuilder().addOffsets(twice).addOffsets(twice)));
    }

    @ParameterizedTest
    @MethodSource("badRequests")
    void aBadRequestEndsTheMembership(ConsumeRequest.Builder request) {
        join(terms());
        send(request);
        sim.runFor(MOMENT_MS);

        assertThat(stream.error.getReason()).isEqualTo("INVALID_REQUEST");
        assertThat(coordinator.events).containsExactly("leave");
    }

    private static Join.Builder terms() {
        return Join.newBuilder()
                .setGroup("g")
                .setSubscription(GroupSubscription.newBuilder().addTopics("t"));
    }

    private void join(Join.Builder join) {
        send(ConsumeRequest.newBuilder().setJoin(join));
        sim.runFor(MOMENT_MS);
    }

    private void acknowledge() {
        long id = stream.sent.stream().mapToLong(ConsumeResponse::getId).max().orElseThrow();
        send(ConsumeRequest.newBuilder().setAck(id));
    }

    private void send(ConsumeRequest.Builder request) {
        requestsSent++;
        node.run(() -> call.onMessage(Unpooled.wrappedBuffer(request.build().toByteArray())));
    }

    private ConsumeResponse last() {
        return stream.sent.get(stream.sent.size() - 1);
    }

    private long committed() {
        return coordinator.offsets.containsKey(ID) ? coordinator.offsets.get(ID).offset() : 0;
    }

    private List<Long> offsetsRead() {
        return stream.sent.stream()
                .flatMap(response -> response.getPartitionsList().stream())
                .flatMap(records -> records.getRecordsList().stream())
                .map(Record::getOffset)
                .toList();
    }
}
