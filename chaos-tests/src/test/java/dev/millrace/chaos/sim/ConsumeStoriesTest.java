package dev.millrace.chaos.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.v1.ConsumeRequest;
import dev.millrace.proto.v1.Edge;
import dev.millrace.proto.v1.GroupPartition;
import dev.millrace.proto.v1.GroupSubscription;
import dev.millrace.proto.v1.Join;
import dev.millrace.proto.v1.Resume;
import io.grpc.Status;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Members with nothing but generated stubs, on whole nodes. */
class ConsumeStoriesTest extends GrpcGroups {
    /** Far less than a heartbeat's interval: what happens within it was pushed. */
    private static final long AT_ONCE_MS = 100;

    @Test
    @Tag("A41")
    void aPartitionChangesHandsOnlyAfterItsAckAndWithItsOffset() {
        var first = join(near, billing(), 2);
        first.acknowledges = false;
        produce();
        var second = new StubMember(far, billing());
        sim.runFor(3000);

        assertThat(first.owned).hasSize(1);
        assertThat(second.owned).isEmpty();

        first.acknowledges = true;
        first.acknowledge();
        sim.runFor(AT_ONCE_MS);
        assertThat(second.owned.values()).singleElement().matches(start -> start.getOffset() == 1);

        produce();
        sim.runFor(AT_ONCE_MS);
        assertThat(first.records).hasSize(3);
        assertThat(second.records).hasSize(1).doesNotContainAnyElementsOf(first.records);
        assertThat(committed()).isEqualTo(Map.of(0, 2L, 1, 2L));
    }

    @Test
    void aStreamThatClosesOrIsCancelledFreesItsPartitionsAtOnceAfterItsCommits() {
        var closing = join(near, billing(), 2);
        var cancelled = join(far, billing(), 1);
        closing.acknowledges = false;
        produce();
        sim.runFor(AT_ONCE_MS);

        closing.acknowledge();
        closing.halfClose();
        sim.runFor(AT_ONCE_MS);
        assertThat(closing.status).isEqualTo(Status.OK);
        assertThat(cancelled.owned).hasSize(2);
        assertThat(cancelled.records).hasSize(1);

        cancelled.cancel();
        sim.runFor(AT_ONCE_MS);
        assertThat(describe().getMembersList()).isEmpty();
    }

    @Test
    void aCoordinatorsDeathGoesUnnoticed() {
        var member = join(near, billing(), 2);
        member.acknowledges = false;
        produce();
        sim.runFor(AT_ONCE_MS);

        coordinator.machine().cutPower();
        member.acknowledges = true;
        member.acknowledge();
        sim.runFor(12_000);
        produce();
        sim.runFor(AT_ONCE_MS);

        assertThat(member.status).isNull();
        assertThat(member.responses).allMatch(response -> response.getRevokedCount() == 0);
        assertThat(member.records).containsExactlyInAnyOrder("0@0", "0@1", "1@0", "1@1");
        assertThat(committed()).isEqualTo(Map.of(0, 2L, 1, 2L));
    }

    /** One that takes records is ended for want of their leaders, before its lease runs out. */
    @ParameterizedTest
    @CsvSource({"false, LEADER_NOT_AVAILABLE", "true, COORDINATOR_NOT_AVAILABLE"})
    @Tag("A41")
    void aMemberOnANodeThatIsCutOffIsEndedBeforeAnotherGetsItsPartitions(boolean assignmentsOnly, String reason) {
        var cutOff = join(coordinator, billing().setAssignmentsOnly(assignmentsOnly), 2);
        sim.isolate(coordinator.machine());
        var successor = new StubMember(far, billing());

        sim.runUntil(() -> cutOff.status != null || !successor.owned.isEmpty(), 30_000);

        assertThat(successor.owned).isEmpty();
        assertThat(cutOff.error.getReason()).isEqualTo(reason);
        cluster.await("the successor to own all", () -> successor.owned.size() == 2);
    }

    @Test
    @Tag("A43")
    void aGroupThatStartsAtTheEndSkipsNothingFromThenOn() {
        produce();
        Join.Builder atEnd =
                billing().setStartAt(Edge.EDGE_END).setManualCommit(true).setInstanceId("pod-0");
        join(near, atEnd, 2).cancel();
        sim.runFor(AT_ONCE_MS);
        produce();
        Result<UUID> grown = cluster.ask(
                far, answer -> far.service().admin().growTopic("orders", 3, List.of(), false, 5000, answer));
        cluster.produce(new PartitionId(grown.value(), 2));

        var next = join(far, atEnd, 3);
        sim.runFor(AT_ONCE_MS);

        assertThat(next.records).containsExactlyInAnyOrder("0@1", "1@1", "2@0");
    }

    @Test
    void aStaticMembersPartitionsWaitForItsNextRun() {
        var other = join(far, billing(), 2);
        var first = join(near, billing().setInstanceId("pod-0"), 1);
        var twin = new StubMember(far, billing().setInstanceId("pod-0"));
        sim.runFor(2000);
        assertThat(twin.status.getCode()).isEqualTo(Status.Code.ALREADY_EXISTS);
        assertThat(first.status).isNull();

        first.cancel();
        var next = join(coordinator, billing().setInstanceId("pod-0"), 1);

        assertThat(next.owned.keySet()).isEqualTo(first.owned.keySet());
        assertThat(other.responses)
                .filteredOn(response -> response.getAssignedCount() > 0)
                .hasSize(1);
    }

    @Test
    @Tag("A41")
    void aResumedStreamIsNotUndoneByTheLateCommitAndEndOfTheOneBefore() {
        var old = join(near, resuming(Resume.newBuilder().setStreamNumber(1)), 2);
        near.machine().pause(500);
        old.commit(1, at(0, 5));
        old.halfClose();

        var resumed = new StubMember(far, resuming(after(old)));
        resumed.commit(1, at(0, 9));
        sim.runFor(3000);
        resumed.ping();
        sim.runFor(AT_ONCE_MS);

        assertThat(resumed.last().getLeaseMs()).isPositive();
        assertThat(resumed.responses).allMatch(r -> r.getRevokedCount() + r.getAssignedCount() == 0);
        assertThat(committed()).isEqualTo(Map.of(0, 9L));
        assertThat(describe().getMembers(0).getAssignmentCount()).isEqualTo(2);
    }

    @Test
    void aNodeThatStopsKeepsOnlyTheMembersThatCanResume() {
        var plain = join(near, billing(), 2);
        var resumable = join(near, resuming(Resume.newBuilder()), 1);

        List.of(plain, resumable).forEach(StubCall::stopServer);
        sim.runFor(AT_ONCE_MS);

        assertThat(List.of(plain, resumable)).allMatch(member -> member.status.getCode() == Status.Code.UNAVAILABLE);
        assertThat(describe().getMembersList())
                .singleElement()
                .matches(m -> m.getMemberId().equals("me"));
        var resumed = join(far, resuming(after(resumable)), 1);
        assertThat(resumed.owned.keySet()).isEqualTo(plain.owned.keySet());
    }

    @Test
    void aLeaseOutlastsACancelledStream() {
        var member = join(near, resuming(Resume.newBuilder().setGraceMs(2000)), 2);
        member.ping();
        sim.runFor(AT_ONCE_MS);
        assertThat(member.last().getLeaseMs()).isEqualTo(2000);

        member.cancel();
        var successor = new StubMember(far, billing());
        sim.runFor(1900);
        assertThat(successor.owned).isEmpty();
        sim.runFor(100 + AT_ONCE_MS);
        assertThat(successor.owned).hasSize(2);
    }

    @Test
    void aMemberThatStopsAcknowledgingOrGoesSilentIsDropped() {
        var stuck = join(near, billing().setAckTimeoutMs(1000), 2);
        stuck.acknowledges = false;
        var silent = join(far, billing().setSessionTimeoutMs(3000), 2);
        sim.runFor(3500);

        assertThat(stuck.error.getMessage()).contains("ack_timeout_ms of 1000");
        assertThat(silent.error.getMessage()).contains("session_timeout_ms of 3000");
        assertThat(silent.status.getCode()).isEqualTo(Status.Code.ABORTED);
        assertThat(describe().getMembersList()).isEmpty();
    }

    @Test
    void partitionsAreRevokedWhenTheirTopicIsDeletedOrNoLongerWanted() {
        var member = join(near, billing(), 2);
        subscribe(member, "others");
        cluster.await("the revocation", member.owned::isEmpty);
        subscribe(member, "ord.*");
        cluster.await("the assignment", () -> member.owned.size() == 2);
        member.acknowledges = false;
        produce();

        cluster.deleteTopic("orders");
        cluster.await("the revocation", member.owned::isEmpty);
        assertThat(member.last().getRevokedList())
                .allMatch(revoked -> revoked.getTopic().equals("orders"));
        member.acknowledge();
        sim.runFor(3000);
        assertThat(member.status).isNull();

        subscribe(member, "(");
        sim.runFor(AT_ONCE_MS);
        assertThat(member.error.getReason()).isEqualTo("INVALID_PATTERN");
        assertThat(describe().getMembersList()).isEmpty();
    }

    @Test
    void eachManualCommitHasItsOwnOutcome() {
        join(far, billing().setManualCommit(true), 2);
        var member = join(near, billing().setManualCommit(true), 1);
        int mine = member.owned.keySet().iterator().next();

        member.commit(1, at(mine, 1));
        member.commit(2, at(1 - mine, 2));
        member.commit(3, at(mine, 3).setMetadata("x".repeat(5000)));
        member.halfClose();
        sim.runFor(AT_ONCE_MS);

        assertThat(member.responses.stream().flatMap(response -> response.getCommitsList().stream()))
                .map(result -> result.getErrorsCount() == 0
                        ? "ok"
                        : result.getErrors(0).getError().getReason())
                .containsExactly("ok", "STALE_MEMBER_EPOCH", "METADATA_TOO_LARGE");
        assertThat(committed()).isEqualTo(Map.of(mine, 1L));
    }

    private static void subscribe(StubMember member, String pattern) {
        member.send(ConsumeRequest.newBuilder()
                .setSubscribe(GroupSubscription.newBuilder().setPattern(pattern))
                .build());
    }

    private static Join.Builder resuming(Resume.Builder resume) {
        return billing().setAssignmentsOnly(true).setResume(resume.setMemberId("me"));
    }

    private static Resume.Builder after(StubMember member) {
        Resume.Builder resume = Resume.newBuilder()
                .setStreamNumber(2)
                .setMemberEpoch(member.last().getMemberEpoch());
        member.owned
                .keySet()
                .forEach(index -> resume.addOwned(
                        GroupPartition.newBuilder().setTopic("orders").setPartition(index)));
        return resume;
    }
}
