package dev.millrace.client.internal.group;

import static dev.millrace.client.internal.cluster.ScriptedCluster.error;
import static dev.millrace.client.internal.consume.ScriptedLogs.batch;
import static dev.millrace.client.internal.consume.ScriptedLogs.news;
import static dev.millrace.client.internal.group.ScriptedMember.orders;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.consume.Reading;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.v1.EpochStart;
import dev.millrace.proto.v1.GroupSubscription;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class RebalanceTest {
    private final ScriptedMember m = ScriptedMember.automatic();

    @Test
    void aMemberJoinsAtItsFirstPollAndHasARecordWithNoTimerInTheWay() {
        assertThat(m.streams()).isEmpty();

        m.poll();
        assertThat(m.requests()).containsExactly("join in epoch 0 owning []");
        m.assign(5, 0, 2);
        m.answerPing();
        m.poll();
        assertThat(m.logs.subscriptions()).containsExactly("node1 [0@5, 2@5]");
        m.logs.answer(batch(2, 5, 1));

        assertThat(m.poll()).containsExactly("2@5");
        assertThat(m.callbacks).containsExactly("assigned [0, 2]");
        assertThat(m.requests()).containsExactly("ack 1");
        assertThat(m.cluster.transport.nowMs()).isZero();
    }

    @Test
    @Tag("A41")
    void aRevokedPartitionIsLetGoOnlyAfterThePollAndItsCommit() {
        m.owning(0, 1).logs.answer(batch(0, 0, 3));
        m.take(2);
        int wakeUps = m.wakeUps;

        m.revoke(0);
        assertThat(m.wakeUps).isGreaterThan(wakeUps);
        assertThat(m.requests()).isEmpty();
        assertThat(m.poll()).isEmpty();
        assertThat(m.callbacks).containsExactly("revoked [0]");
        assertThat(m.requests()).containsExactly("commit [0@2]");
        m.acceptCommit();

        assertThat(m.requests()).containsExactly("ack 2");
    }

    @Test
    void partitionsThatStayKeepTheirPrefetchedRecordsAndDoNotWaitForTheHandOver() {
        m.owning(0, 1).logs.answer(batch(0, 0, 1));
        m.poll();
        m.logs.answer(batch(0, 1, 1));
        m.logs.answer(batch(1, 0, 2));

        m.revoke(0);

        assertThat(m.poll()).containsExactly("1@0", "1@1");
        assertThat(m.logs.subscriptions()).containsExactly("node1 [1@2]");
    }

    @Test
    @Tag("A41")
    void aLaterAssignmentIsNotAcknowledgedAheadOfARevocation() {
        m.owning(0).revoke(0);
        m.assign(0, 1);
        assertThat(m.requests()).isEmpty();

        m.poll();

        assertThat(m.callbacks).containsExactly("revoked [0]", "assigned [1]");
        assertThat(m.requests()).containsExactly("ack 3");
    }

    @Test
    void aPartitionThatComesBackIsReadFromTheGroupsOffsetAndNotPaused() {
        m.owning(0).logs.answer(batch(0, 0, 3));
        m.readings.pause(orders(0));
        m.revoke(0);
        m.poll();

        m.assign(40, 0);

        assertThat(m.poll()).isEmpty();
        assertThat(m.logs.subscriptions()).containsExactly("node1 [0@40]");
    }

    @Test
    @Tag("A43")
    void aNewPartitionIsTakenUpWhenTheWatchTellsOfIt() {
        m.owning(0).assign(0, 3);
        m.poll();
        assertThat(m.callbacks).isEmpty();

        m.cluster.addPartition("orders", 2);
        m.poll();

        assertThat(m.callbacks).containsExactly("assigned [3]");
        assertThat(m.logs.subscriptions()).contains("node2 [3@0]");
    }

    @Test
    void aPartitionThatWasNeverTakenUpIsLetGoWithNoPoll() {
        m.owning(0).assign(0, 3);

        m.revoke(3);

        assertThat(m.requests()).containsExactly("ack 2", "ack 3");
    }

    @Test
    void aCallbackThatThrowsCommitsNothingAndStillLetsGo() {
        m.owning(0).logs.answer(batch(0, 0, 1));
        m.poll();
        m.revoke(0);
        m.inCallback = () -> {
            throw new IllegalStateException("could not flush");
        };

        assertThatThrownBy(m::poll).hasMessage("could not flush");

        assertThat(m.requests()).containsExactly("ack 2");
        assertThat(m.readings.partitions()).isEmpty();
    }

    @Test
    void aSeekOnAssignmentFetchesNothingInVain() {
        m.inCallback = () -> m.member.seek(new Reading(m.readings.get(orders(0)).topic(), 0, 70));

        m.owning(0);

        assertThat(m.logs.subscriptions()).containsExactly("node1 [0@70]");
    }

    @Test
    void aNewSubscriptionIsSentAndOutlastsTheStream() {
        m.owning(0)
                .member
                .subscribe(GroupSubscription.newBuilder().addTopics("refunds").build());
        assertThat(m.requests()).containsExactly("subscribe [refunds]");

        m.end(ErrorCode.NOT_COORDINATOR);

        assertThat(m.join().getSubscription().getTopicsList()).containsExactly("refunds");
    }

    @Test
    void aDeletedTopicIsNoErrorAndItsSuccessorIsAnotherPartition() {
        m.owning(0).logs.answer(batch(0, 0, 1));
        m.poll();

        m.cluster.createTopic("orders", 2);
        assertThat(m.poll()).isEmpty();
        String id = m.cluster.view.follow("orders").id();
        m.change(response -> response.addAssigned(m.offset(0).setTopicId(id).setOffset(0)));
        m.poll();

        assertThat(m.callbacks).containsExactly("revoked [0]", "assigned [0]");
        assertThat(m.requests()).containsExactly("ack 2");
        assertThat(m.logs.subscriptions()).containsExactly("node2 [0@0]");
    }

    @Test
    void anOffsetThatRetentionHasPassedIsReadOnFromTheStart() {
        m.owning(0).logs.answer(news(0).setError(error(ErrorCode.OFFSET_OUT_OF_RANGE)));

        assertThat(m.poll()).isEmpty();

        assertThat(m.logs.subscriptions()).containsExactly("node1 [0@start]");
    }

    @Test
    void thatIsAnErrorIfAskedForOrIfTheApplicationChoseTheOffset() {
        var strict = ScriptedMember.failingOnLoss().owning(0);
        m.owning(0).member.seek(new Reading(m.readings.get(orders(0)).topic(), 0, 70));
        m.poll();

        for (ScriptedMember each : List.of(strict, m)) {
            each.logs.answer(news(0).setError(error(ErrorCode.OFFSET_OUT_OF_RANGE)));
            assertThatThrownBy(each::poll).isInstanceOf(MillraceException.OffsetOutOfRange.class);
        }
    }

    @Test
    @Tag("A4")
    void theLastOwnersLeaderEpochRevealsALogThatWasCutSince() {
        m.owning()
                .change(response ->
                        response.addAssigned(m.offset(0).setOffset(9).setLeaderEpoch(4)));
        m.poll();
        assertThat(m.logs.streams().get(0).requests.element().getSources(0).getHistoryList())
                .containsExactly(
                        EpochStart.newBuilder().setLeaderEpoch(4).setOffset(8).build());

        m.logs.answer(news(0).setError(error(ErrorCode.LOG_DIVERGED).toBuilder().setDivergenceOffset(6)));
        m.poll();

        assertThat(m.logs.subscriptions()).containsExactly("node1 [0@6]");
    }
}
