package dev.millrace.client.internal.group;

import static dev.millrace.client.internal.consume.ScriptedLogs.batch;
import static dev.millrace.client.internal.group.ScriptedMember.COMMIT_INTERVAL_MS;
import static dev.millrace.client.internal.group.ScriptedMember.COMMIT_TIMEOUT_MS;
import static dev.millrace.client.internal.group.ScriptedMember.orders;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.client.CommittedOffset;
import dev.millrace.client.MillraceException;
import dev.millrace.client.StoredRecord;
import dev.millrace.client.internal.consume.ScriptedLogs;
import dev.millrace.proto.ErrorCode;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class CommitsTest {
    private final ScriptedMember auto = ScriptedMember.automatic().owning(0, 1);
    private final ScriptedMember manual = ScriptedMember.manual().owning(0, 1);

    private static MillraceException failureOf(CompletableFuture<?> commit) {
        assertThat(commit).isCompletedExceptionally();
        return (MillraceException)
                commit.handle((done, failure) -> failure.getCause()).join();
    }

    @Test
    void anAutomaticCommitCoversEarlierPollsAndOnlyWhatHasMoved() {
        auto.logs.answer(batch(0, 0, 5));
        auto.take(2);
        auto.idle(COMMIT_INTERVAL_MS);
        assertThat(auto.requests()).isEmpty();

        auto.take(2);

        assertThat(auto.stream().requests.getLast().getCommit().getOffsets(0).getLeaderEpoch())
                .isEqualTo(ScriptedLogs.LEADER_EPOCH);
        assertThat(auto.requests()).containsExactly("commit [0@2]");
    }

    @Test
    void closingCommitsWhatIsProcessedAndThenLeaves() {
        auto.logs.answer(batch(0, 0, 2));
        auto.poll();
        auto.logs.answer(batch(0, 2, 2));
        auto.logs.answer(batch(1, 0, 3));
        List<StoredRecord> inHand = auto.take(9);
        auto.member.markProcessed(inHand.get(3));
        auto.member.markProcessed(inHand.get(2));

        auto.member.close();
        assertThat(auto.callbacks).containsExactly("revoked [0, 1]");
        assertThat(auto.requests()).containsExactly("commit [0@2, 1@2]");
        assertThat(auto.stream().isHalfClosed()).isFalse();
        auto.acceptCommit();

        assertThat(auto.stream().isHalfClosed()).isTrue();
    }

    @Test
    void aCommitInTheLastCallbackLeavesOutWhatIsStillInHand() {
        manual.logs.answer(batch(0, 0, 5));
        manual.take(2);
        manual.take(3);
        manual.inCallback = () -> {
            assertThat(manual.readings.get(orders(0)).position()).isEqualTo(2);
            var unused = manual.member.commit();
        };

        manual.member.close();

        assertThat(manual.requests()).containsExactly("commit [0@2]");
    }

    @Test
    void aCommitInTheLastCallbackDoesNotUndoOneOfRecordsInHand() {
        manual.logs.answer(batch(0, 0, 5));
        manual.take(2);
        manual.take(3);
        var unused = manual.commit(0, 4);
        manual.requests();
        manual.acceptCommit();
        manual.inCallback = () -> {
            var positions = manual.member.commit();
            assertThat(positions).isNotCompletedExceptionally();
        };

        manual.member.close();

        assertThat(manual.requests()).isEmpty();
    }

    @Test
    void aRecordThatIsPutBackIsNotCommittedByTheNextPoll() {
        auto.logs.answer(batch(0, 0, 3));
        auto.take(1);

        auto.member.putBack(auto.take(1).get(0));
        auto.idle(COMMIT_INTERVAL_MS);
        auto.poll();

        assertThat(auto.requests()).containsExactly("commit [0@1]");
        assertThat(auto.logs.subscriptions()).containsExactly("node1 [1@0, 0@1]");
    }

    @Test
    void aManualMemberCommitsNothingByItself() {
        manual.logs.answer(batch(0, 0, 1));
        manual.logs.answer(batch(1, 0, 1));
        manual.poll();
        manual.idle(2 * COMMIT_INTERVAL_MS);
        manual.revoke(0);
        manual.poll();

        manual.member.close();

        assertThat(manual.requests()).containsExactly("ack 2");
    }

    @Test
    void commitsThatQueueGoAsOneWithTheLatestOffsets() {
        var first = manual.commit(0, 1);
        var second = manual.commit(0, 2);
        var unused = manual.commit(1, 5);
        unused = manual.commit(0, 3);
        assertThat(manual.requests()).containsExactly("commit [0@1]");

        manual.acceptCommit();
        assertThat(first).isCompleted();
        assertThat(second).isNotDone();
        assertThat(manual.requests()).containsExactly("commit [0@3, 1@5]");
        manual.acceptCommit();

        assertThat(second).isCompleted();
    }

    @Test
    void aRetryNeverCarriesAnOlderOffset() {
        var first = manual.commit(0, 1);
        var second = manual.commit(0, 2);

        manual.end(ErrorCode.NOT_COORDINATOR);
        assertThat(manual.requests()).containsExactly("join in epoch 1 owning [0, 1]");
        manual.answerPing();
        assertThat(manual.requests()).containsExactly("commit [0@2]");
        manual.refuseCommit(0, ErrorCode.NOT_ENOUGH_REPLICAS);
        var third = manual.commit(0, 3);
        manual.idle(10);
        assertThat(manual.requests()).containsExactly("commit [0@3]");
        manual.acceptCommit();

        assertThat(CompletableFuture.allOf(first, second, third)).isCompleted();
    }

    @Test
    void committingThePositionsKeepsTheMetadataOfOneThatHasNotMoved() {
        manual.logs.answer(batch(0, 0, 1));
        var place = CommittedOffset.after(manual.take(1).get(0)).withMetadata("mine");
        var unused = manual.member.commit(Map.of(orders(0), place));
        var positions = manual.member.commit();
        assertThat(manual.stream().requests.getLast().getCommit().getOffsets(0).getMetadata())
                .isEqualTo("mine");
        manual.requests();
        assertThat(positions).isNotDone();

        manual.acceptCommit();

        assertThat(positions).isCompleted();
        assertThat(manual.requests()).isEmpty();
    }

    @Test
    @Tag("A41")
    void aCommitIsRefusedOnceItsPartitionIsLetGoAndUntilItIsTakenUpAgain() {
        manual.revoke(0);
        manual.poll();
        manual.assign(40, 0);

        MillraceException failure = failureOf(manual.commit(0, 1));

        assertThat(failure).isInstanceOf(MillraceException.NotOwner.class).hasMessageContaining("orders-0");
        assertThat(failure.isOutcomeUnknown()).isFalse();
        assertThat(manual.requests()).containsExactly("ack 2", "ack 3");
    }

    @Test
    void aRefusalFailsOnlyTheCommitsOfThatPartition() {
        var unused = manual.commit(0, 1);
        var refused = manual.commit(0, 2);
        var accepted = manual.commit(1, 2);
        manual.requests();
        manual.acceptCommit();
        manual.requests();

        manual.refuseCommit(0, ErrorCode.METADATA_TOO_LARGE);

        assertThat(failureOf(refused)).isInstanceOf(MillraceException.TooLarge.class);
        assertThat(accepted).isCompleted();
    }

    @Test
    void beingFencedLeavesTheOutcomeOpenOnlyForWhatWasSent() {
        var sent = manual.commit(0, 1);
        var unsent = manual.commit(0, 2);

        manual.end(ErrorCode.UNKNOWN_MEMBER);

        assertThat(failureOf(sent).isOutcomeUnknown()).isTrue();
        assertThat(failureOf(unsent).isOutcomeUnknown()).isFalse();
        assertThat(failureOf(unsent)).isInstanceOf(MillraceException.NotOwner.class);
    }

    @Test
    void aCommitThatCannotBeMadeTimesOutAndThenHoldsUpNoHandOver() {
        var commit = manual.commit(0, 1);
        manual.requests();
        manual.refuseCommit(0, ErrorCode.DISK_FULL);
        manual.revoke(0);
        manual.poll();

        manual.idle(COMMIT_TIMEOUT_MS);

        assertThat(failureOf(commit))
                .isInstanceOf(MillraceException.TimedOut.class)
                .hasMessageContaining("DISK_FULL");
        assertThat(manual.requests()).containsExactly("commit [0@1]", "ack 2");
    }
}
