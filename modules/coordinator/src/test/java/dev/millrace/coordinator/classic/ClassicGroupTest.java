package dev.millrace.coordinator.classic;

import static dev.millrace.proto.ErrorCode.FENCED_INSTANCE;
import static dev.millrace.proto.ErrorCode.GROUP_FULL;
import static dev.millrace.proto.ErrorCode.ILLEGAL_GENERATION;
import static dev.millrace.proto.ErrorCode.INCONSISTENT_GROUP_PROTOCOL;
import static dev.millrace.proto.ErrorCode.INVALID_REQUEST;
import static dev.millrace.proto.ErrorCode.INVALID_SESSION_TIMEOUT;
import static dev.millrace.proto.ErrorCode.NOT_COORDINATOR;
import static dev.millrace.proto.ErrorCode.REBALANCE_IN_PROGRESS;
import static dev.millrace.proto.ErrorCode.UNKNOWN_MEMBER;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.ClassicGroups.JoinOutcome;
import dev.millrace.coordinator.GroupListing.State;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.group.Group.Subscriptions;
import dev.millrace.coordinator.group.TestHost;
import dev.millrace.coordinator.group.TopicChange;
import dev.millrace.proto.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class ClassicGroupTest extends ClassicFixture {
    private final Client a = new Client("a");
    private final Client b = new Client("b");
    private final Client c = new Client("c");

    @Test
    void aNewMemberWaitsForTheOthersAndThenForTheLeader() {
        form(a);
        assertThat(b.join().joinAnswer).isNull();
        assertThat(a.heartbeat()).isEqualTo(REBALANCE_IN_PROGRESS);

        a.join();
        assertThat(b.joined.leaderId()).isEqualTo(a.id);
        assertThat(a.joined.members()).hasSize(2);
        assertThat(b.joined.members()).isEmpty();
        assertThat(b.sync().syncAnswer).isNull();

        a.sync();
        assertThat(List.of(a.assignment(), b.assignment())).containsExactly("2:" + a.id, "2:" + b.id);
        assertThat(b.heartbeat()).isNull();
    }

    @Test
    void onlyTheLeaderOrNewMetadataStartsARebalance() {
        form(a, b);
        assertThat(b.join().generation).isEqualTo(2);
        assertThat(state()).isEqualTo(State.STABLE);

        assertThat(b.reading("orders", "refunds").join().joinAnswer).isNull();
        a.join().sync();
        assertThat(a.join().joinAnswer).isNull();
        assertThat(b.join().generation).isEqualTo(4);
    }

    @Test
    void aMemberThatJoinsAgainHasItsEarlierCallAnswered() {
        form(a, b);
        a.join().join();
        assertThat(a.joinError()).isEqualTo(REBALANCE_IN_PROGRESS);

        b.join();
        assertThat(a.generation).isEqualTo(3);
    }

    @Test
    void commitsAreRefusedOnlyBetweenJoinAndSync() {
        form(a);
        b.join();
        assertThat(a.commit()).isNull();

        a.join();
        assertThat(a.commit()).isEqualTo(REBALANCE_IN_PROGRESS);
        a.sync();
        assertThat(a.commit()).isNull();
        a.generation--;
        assertThat(a.commit()).isEqualTo(ILLEGAL_GENERATION);
        assertThat(c.commit()).isEqualTo(UNKNOWN_MEMBER);
    }

    @Test
    @Tag("B21")
    void anEmptyGroupTakesACommitWithNoGeneration() {
        form(a);
        a.leave();
        assertThat(a.commit()).isEqualTo(UNKNOWN_MEMBER);
        a.generation = -1;
        assertThat(a.commit()).isNull();
    }

    @Test
    void theProtocolIsTheMostFavouredOfThoseThatAllOffer() {
        form(a.offering("own", "range", "sticky"), b.offering("sticky", "range"), c.offering("sticky", "range", "own"));

        assertThat(a.joined.protocol()).isEqualTo("sticky");
        assertThat(a.joined.members())
                .extracting(peer -> peer.metadata().toStringUtf8())
                .containsExactly("a on sticky", "b on sticky", "c on sticky");
        assertThat(new Client("d").offering("own").join().joinError()).isEqualTo(INCONSISTENT_GROUP_PROTOCOL);
        assertThat(state()).isEqualTo(State.STABLE);
    }

    @Test
    void aLoneMemberMayChangeItsProtocolAndAnEmptyGroupItsType() {
        form(a);
        assertThat(a.offering("sticky").join().joined.protocol()).isEqualTo("sticky");
        b.offering("sticky").type = "connect";
        assertThat(b.join().joinError()).isEqualTo(INCONSISTENT_GROUP_PROTOCOL);

        a.leave();
        assertThat(b.join().joined.protocolType()).isEqualTo("connect");
    }

    @Test
    @Tag("B20")
    void aFirstJoinTakesTwoStepsAndAnUnusedIdLapses() {
        assertThat(a.asModern().join().joinAnswer.value()).isInstanceOf(JoinOutcome.IdRequired.class);
        assertThat(group.isEmpty()).isTrue();
        b.asModern().join();

        assertThat(a.join().joinAnswer).isNull();
        pass(Rebalances.STRAGGLER_WAIT_MS);
        assertThat(a.generation).isEqualTo(1);

        pass(SESSION_MS, a);
        assertThat(b.join().joinError()).isEqualTo(UNKNOWN_MEMBER);
    }

    @Test
    void anEmptyGroupWaitsForAsLongAsMembersKeepComing() {
        host = new TestHost(settings(3000));
        group = new ClassicGroup(host);
        a.join();
        pass(2000);
        b.join();
        pass(2000);
        assertThat(a.joinAnswer).isNull();

        pass(1000);
        assertThat(a.joined.members()).hasSize(2);
        c.join();
        a.join();
        assertThat(b.join().generation).isEqualTo(2);
    }

    @Test
    void aSilentMemberIsRemovedAndAnotherLeads() {
        form(a, b);
        pass(SESSION_MS - 100, b);
        assertThat(state()).isEqualTo(State.STABLE);

        pass(200);
        assertThat(a.heartbeat()).isEqualTo(UNKNOWN_MEMBER);
        assertThat(b.join().joined.leaderId()).isEqualTo(b.id);
    }

    @Test
    @Tag("B20")
    void aMemberThatWaitsInAJoinOutlivesItsSessionAndOneThatNeverJoinsIsRemoved() {
        form(a);
        b.join();
        pass(REBALANCE_MS - 100, a);
        assertThat(clientIds()).containsExactly("a", "b");

        pass(200);
        assertThat(clientIds()).containsExactly("b");
        assertThat(b.sync().assignment()).isEqualTo("2:" + b.id);
    }

    @Test
    void aLeaderThatNeverAssignsIsRemoved() {
        form(a);
        b.join();
        a.join();
        b.sync();
        pass(REBALANCE_MS + 100, a);

        assertThat(b.syncAnswer.failure().code()).isEqualTo(REBALANCE_IN_PROGRESS);
        assertThat(clientIds()).containsExactly("b");
    }

    @Test
    void aCoordinatorThatWasPausedExpiresNobody() {
        form(a, b);
        host.machine.pause(3L * SESSION_MS);
        pass(3L * SESSION_MS + 100);
        assertThat(clientIds()).containsExactly("a", "b");

        pass(SESSION_MS, a);
        assertThat(clientIds()).containsExactly("a");
    }

    @Test
    @Tag("B20")
    void aStaticMemberRestartsUnnoticedAndFencesItsPredecessor() {
        form(a, b.asStatic());
        Client restarted = new Client("b").asStatic().join().sync();

        assertThat(restarted.assignment()).isEqualTo(b.assignment());
        assertThat(a.heartbeat()).isNull();
        failOver();
        assertThat(List.of(b.heartbeat(), b.commit(), b.join().joinError())).containsOnly(FENCED_INSTANCE);
        assertThat(restarted.heartbeat()).isNull();
    }

    @Test
    void aStaticLeaderThatRestartsDoesNotAssign() {
        form(a.asStatic(), b);

        Client old = new Client("a").asStatic().join();
        assertThat(old.joined.leaderId()).isNotEqualTo(old.id);
        Client modern = new Client("a").asStatic().asModern().join();
        assertThat(modern.joined.leaderId()).isEqualTo(modern.id);
        assertThat(modern.joined.skipAssignment()).isTrue();
        assertThat(modern.joined.members()).hasSize(2);
        assertThat(modern.sync(Map.of()).assignment()).isEqualTo(a.assignment());
    }

    @Test
    @Tag("A43")
    void aNewPartitionIsAssignedEvenIfAStaticLeaderHasRestartedAndDoesNotKnowThatItLeads() {
        host.topics.create("orders", 1);
        a.asStatic().join();
        var all = List.of(host.topics.partition("orders", 0));
        a.sync(Map.of(a.id, ConsumerProtocol.writeAssignment(0, all, host.image())));
        Client restarted = new Client("a").asStatic().join().sync();
        failOver();
        assertThat(restarted.heartbeat()).isNull();

        host.topics.watch(change -> group.topicsChanged(TopicChange.of(change)));
        host.topics.grow("orders", 2);
        assertThat(restarted.heartbeat()).isEqualTo(REBALANCE_IN_PROGRESS);
        failOver();
        assertThat(restarted.heartbeat()).isEqualTo(REBALANCE_IN_PROGRESS);
        assertThat(restarted.join().joined.leaderId()).isEqualTo(restarted.id);
    }

    @Test
    void aStaticMemberThatRestartsWithOtherTopicsIsAssignedAfresh() {
        form(a, b.asStatic());
        Client waiting = new Client("b").asStatic().reading("refunds").join();
        assertThat(a.heartbeat()).isEqualTo(REBALANCE_IN_PROGRESS);

        new Client("b").asStatic().join();
        assertThat(waiting.joinError()).isEqualTo(FENCED_INSTANCE);
    }

    @Test
    void aStaticMemberThatMissesARebalanceKeepsItsPlaceButNotTheLead() {
        a.sessionMs = 100_000;
        form(a.asStatic(), b);
        b.reading("refunds").join();
        pass(REBALANCE_MS);

        assertThat(b.joined.leaderId()).isEqualTo(b.id);
        b.sync();
        assertThat(new Client("a").asStatic().join().sync().assignment()).isEqualTo("3:" + a.id);
    }

    @Test
    void anOperatorRemovesAStaticMemberByItsInstanceId() {
        form(a, b.asStatic());
        List<ErrorCode> codes = new ArrayList<>();
        group.leave(
                List.of(new MemberRef("other", "b", -1), new MemberRef("", "b", -1), new MemberRef("", "b", -1)),
                answer -> answer.value().forEach(outcome -> codes.add(codeOf(outcome))));
        pass(1);

        assertThat(codes).containsExactly(FENCED_INSTANCE, null, UNKNOWN_MEMBER);
        assertThat(a.heartbeat()).isEqualTo(REBALANCE_IN_PROGRESS);
    }

    @Test
    void aStableGroupOutlivesItsCoordinator() {
        form(a, b.asStatic());
        pass(SESSION_MS - 100);
        var before = group.describe();
        failOver();

        assertThat(group.describe()).isEqualTo(before);
        pass(SESSION_MS - 100);
        assertThat(a.heartbeat()).isNull();
        assertThat(b.sync().assignment()).isEqualTo("2:" + b.id);
    }

    @Test
    void nothingIsHandedOutBeforeItIsCommitted() {
        form(a);
        host.stallCommits();
        assertThat(a.join().joinAnswer).isNull();
        pass(2L * SESSION_MS);
        failOver();
        assertThat(a.joinError()).isEqualTo(NOT_COORDINATOR);

        assertThat(a.join().generation).isEqualTo(2);
        host.stallCommits();
        assertThat(a.sync().syncAnswer).isNull();
        failOver();
        assertThat(a.heartbeat()).isEqualTo(REBALANCE_IN_PROGRESS);
        assertThat(a.join().generation).isEqualTo(3);
    }

    @Test
    @Tag("A41")
    void aCoordinatorThatCannotShowThatItLeadsTellsNoMemberToReadOn() {
        form(a);
        host.stallCommits();
        List<ErrorCode> answers = new ArrayList<>();
        group.heartbeat(a.ref(), outcome -> answers.add(codeOf(outcome)));
        pass(2L * SESSION_MS);
        assertThat(clientIds()).hasSize(1);

        failOver();
        assertThat(answers).containsExactly(NOT_COORDINATOR);
    }

    @Test
    @Tag("B20")
    void theTopicsOfConsumersAreKnownAndAllOtherDataIsOpaque() {
        form(a, b.reading("orders", "refunds"));
        assertThat(group.subscriptions()).isEqualTo(new Subscriptions(Set.of("orders", "refunds"), false));
        b.leave();
        c.sending(ByteString.copyFromUtf8("\uffff?")).join();
        assertThat(group.subscriptions()).isEqualTo(new Subscriptions(Set.of("orders"), true));

        assertThat(a.join().joined.members().get(1).metadata().toStringUtf8()).isEqualTo("\uffff?");
    }

    @Test
    void aDescriptionShowsAConsumersPartitions() {
        host.topics.create("orders", 2);
        var partitions = Set.of(host.topics.partition("orders", 1));
        a.join().sync(Map.of(a.id, ConsumerProtocol.writeAssignment(3, partitions, host.image())));

        var member = group.describe().members().get(0);
        assertThat(member.topics()).containsExactly("orders");
        assertThat(member.assignment()).isEqualTo(partitions);
    }

    @Test
    void whatIsOutOfBoundsIsRefusedAndDisturbsNobody() {
        form(a);
        ByteString tooMuch = ByteString.copyFrom(new byte[Admission.BYTES_MAX]);
        b.sessionMs = 999;
        assertThat(b.join().joinError()).isEqualTo(INVALID_SESSION_TIMEOUT);
        assertThat(c.offering().join().joinError()).isEqualTo(INCONSISTENT_GROUP_PROTOCOL);
        assertThat(c.offering("x".repeat(1025)).join().joinError()).isEqualTo(INVALID_REQUEST);
        assertThat(c.sending(tooMuch).join().joinError()).isEqualTo(GROUP_FULL);
        assertThat(a.heartbeat()).isNull();

        assertThat(a.join().sync(Map.of(a.id, tooMuch)).syncAnswer.failure().code())
                .isEqualTo(GROUP_FULL);
        for (int i = 1; i < MEMBERS_MAX; i++) {
            assertThat(new Client("more").join().joinAnswer).isNull();
        }
        assertThat(new Client("last").join().joinError()).isEqualTo(GROUP_FULL);
    }
}
