package dev.millrace.client.internal.group;

import static dev.millrace.client.internal.cluster.ScriptedCluster.address;
import static dev.millrace.client.internal.consume.ScriptedLogs.batch;
import static dev.millrace.client.internal.consume.ScriptedLogs.news;
import static dev.millrace.client.internal.group.ScriptedMember.LEASE_MS;
import static dev.millrace.client.internal.group.ScriptedMember.PROCESSING_MS;
import static dev.millrace.client.internal.group.ScriptedMember.SESSION_MS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.cluster.TopicView;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.GroupPlacement;
import dev.millrace.proto.v1.GroupSubscription;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class LivenessTest {
    private final ScriptedMember m = ScriptedMember.automatic().owning(0, 1);

    @Test
    @Tag("A41")
    void nothingIsHandedOutWhileTheLeaseMayHaveRunOut() {
        m.logs.answer(batch(0, 0, 2));
        m.cluster.transport.advance(LEASE_MS - 1);
        assertThat(m.take(1)).hasSize(1);

        m.cluster.transport.advance(1);
        assertThat(m.poll()).isEmpty();
        int wakeUps = m.wakeUps;
        m.answerPing();

        assertThat(m.wakeUps).isGreaterThan(wakeUps);
        assertThat(m.poll()).containsExactly("0@1");
        assertThat(m.callbacks).isEmpty();
    }

    @Test
    @Tag("A41")
    void aLeaseRunsFromItsPingAndNotFromItsAnswer() {
        m.logs.answer(batch(0, 0, 1));

        m.cluster.transport.advance(2 * LEASE_MS);
        m.answerPing();

        assertThat(m.poll()).isEmpty();
    }

    @Test
    void aNewCoordinatorIsFoundByWatchAndReadingNeverStops() {
        m.logs.answer(batch(0, 0, 1));

        m.cluster.elect(GroupPlacement.TOPIC, 0, 3);

        assertThat(m.stream().node).isEqualTo(address(3));
        assertThat(m.join().getResume().getStreamNumber()).isEqualTo(2);
        assertThat(m.requests()).containsExactly("join in epoch 1 owning [0, 1]");
        assertThat(m.poll()).containsExactly("0@0");
        assertThat(m.cluster.transport.nowMs()).isZero();
    }

    @Test
    void aCoordinatorThatIsCutOffWithTheWatchedNodeIsLeftBehind() {
        m.cluster.cutOff(1);
        m.cluster.elect(GroupPlacement.TOPIC, 0, 2);

        m.cluster.transport.advance(1_000);

        assertThat(m.stream().node).isEqualTo(address(2));
    }

    @Test
    void aSilentConnectionIsReplacedWithinTheSession() {
        m.logs.answer(news(0));
        var silent = m.stream();

        m.cluster.transport.advance(SESSION_MS * 3 / 4);

        assertThat(m.stream()).isNotSameAs(silent);
        assertThat(m.cluster.transport.reconnected).containsExactly(address(1));
    }

    @Test
    void aJoinThatGoesUnansweredIsGivenLongerEachTime() {
        var joiner = ScriptedMember.automatic();
        joiner.poll();

        joiner.cluster.transport.advance(3 * SESSION_MS);

        assertThat(joiner.join().getResume().getStreamNumber()).isEqualTo(3);
    }

    @Test
    void aGroupThatStaysWithoutACoordinatorIsToldOf() {
        List<String> told = new ArrayList<>();
        m.cluster.view.obstacles().tell(told::add);
        m.cluster.elect(GroupPlacement.TOPIC, 0, TopicView.NO_LEADER);
        m.end(ErrorCode.NOT_COORDINATOR);

        m.cluster.transport.advance(5_000);

        assertThat(told).singleElement().asString().contains("group 'billing'", "no leader");
    }

    @Test
    @Tag("A41")
    void aRevocationFromABrokenStreamIsReportedOnceAndConfirmedOnANewOne() {
        m.revoke(0);
        m.end(ErrorCode.NOT_COORDINATOR);
        assertThat(m.requests()).containsExactly("join in epoch 2 owning [0, 1]");
        m.revoke(0);

        m.poll();

        assertThat(m.callbacks).containsExactly("revoked [0]");
        assertThat(m.requests()).containsExactly("join in epoch 3 owning [1]");
    }

    @Test
    void aFencedMemberLosesAllAndJoinsAnewOnlyOnceTheApplicationKnows() {
        m.logs.answer(batch(0, 0, 2));
        m.take(1);
        m.revoke(1);

        m.end(ErrorCode.FENCED_MEMBER);
        assertThat(m.streams()).isEmpty();
        assertThat(m.poll()).isEmpty();

        assertThat(m.callbacks).containsExactly("lost [0, 1]");
        assertThat(m.join().getResume().getStreamNumber()).isEqualTo(2);
        assertThat(m.requests()).containsExactly("join in epoch 0 owning []");
    }

    @Test
    void aMemberThatDoesNotPollLeavesAndComesBackWithItsNextPoll() {
        m.logs.answer(batch(0, 0, 1));
        m.idle(PROCESSING_MS - 1);
        assertThat(m.stream().isHalfClosed()).isFalse();

        m.idle(1);
        assertThat(m.stream().isHalfClosed()).isTrue();
        assertThat(m.poll()).isEmpty();
        m.stream().breakOff();
        m.cluster.transport.advance(0);
        m.poll();

        assertThat(m.callbacks).containsExactly("lost [0, 1]");
        assertThat(m.requests()).containsExactly("join in epoch 0 owning []");
    }

    @Test
    void aRefusalIsThrownByEveryPollUntilTheSubscriptionChanges() {
        m.end(ErrorCode.INVALID_PATTERN);

        assertThatThrownBy(m::poll).hasMessage("group 'billing': scripted INVALID_PATTERN");
        assertThatThrownBy(m::poll).isInstanceOf(MillraceException.class);
        assertThat(m.callbacks).containsExactly("lost [0, 1]");
        m.member.subscribe(GroupSubscription.newBuilder().addTopics("orders").build());
        m.poll();

        assertThat(m.requests()).containsExactly("join in epoch 0 owning []");
    }

    @Test
    void theRefusalOfAnEarlierSubscriptionDoesNotStickToTheNext() {
        m.end(ErrorCode.INVALID_PATTERN);

        m.member.subscribe(GroupSubscription.newBuilder().addTopics("refunds").build());
        m.poll();

        assertThat(m.join().getSubscription().getTopicsList()).containsExactly("refunds");
    }

    @Test
    @Tag("B20")
    void aTakenInstanceIdIsWaitedForAsLongAsADeadMemberCouldHoldIt() {
        var restarted = ScriptedMember.automatic();
        restarted.poll();

        while (!restarted.streams().isEmpty()) {
            assertThat(restarted.poll()).isEmpty();
            restarted.end(ErrorCode.INSTANCE_IN_USE);
            restarted.cluster.transport.advance(500);
        }

        assertThat(restarted.cluster.transport.nowMs()).isBetween((long) SESSION_MS, 2L * SESSION_MS);
        assertThatThrownBy(restarted::poll).isInstanceOf(MillraceException.DuplicateInstance.class);
    }

    @Test
    void closingGivesUpOnASilentCoordinator() {
        m.member.close();

        m.cluster.transport.advance(LEASE_MS);

        assertThat(m.member.left()).isCompleted();
        assertThat(m.streams()).isEmpty();
        assertThat(m.logs.streams()).isEmpty();
    }
}
