package dev.millrace.service;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.AppendOutcome;
import dev.millrace.broker.Logs;
import dev.millrace.broker.Logs.FoundOffset;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Registration;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.storage.EpochEnd;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

@SuppressWarnings("FutureReturnValueIgnored") // These futures only hold answers, and never fail.
class RoutedLogsTest {
    private final RoutingCluster cluster = new RoutingCluster(1);

    @Test
    void aPartitionLedHereIsServedInsideTheCall() {
        assertThat(cluster.append(0, 7)).isCompletedWithValue(new AppendOutcome.Done(0, 0, -1));
    }

    @Test
    void forwardedAppendsKeepTheirOrder() {
        var outcomes = IntStream.range(0, 50)
                .mapToObj(value -> cluster.append(1, value))
                .toList();
        assertThat(cluster.await(outcomes.get(49))).isEqualTo(new AppendOutcome.Done(49, 0, -1));
        assertThat(cluster.stored(1)).hasSize(50).isSorted();
    }

    @Test
    void anUnknownPartitionFailsAtOnce() {
        assertRefused(cluster.append(9, 0).getNow(null), ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
    }

    @Test
    void anAppendWaitsForALeader() {
        cluster.elect(0, PartitionState.NO_LEADER);
        cluster.tell(1, 2, 3);
        var outcome = cluster.append(0, 7);
        cluster.sim.runFor(1000);
        assertThat(outcome).isNotDone();
        cluster.elect(0, 3);
        cluster.tell(1, 2, 3);
        assertThat(cluster.await(outcome)).isInstanceOf(AppendOutcome.Done.class);
    }

    @Test
    void anAppendThatNeverFindsALeaderIsRefused() {
        cluster.elect(0, PartitionState.NO_LEADER);
        cluster.tell(1);
        assertRefused(cluster.await(cluster.append(0, 7)), ErrorCode.LEADER_NOT_AVAILABLE);
    }

    @Test
    void appendsThatMeetADeposedLeaderGoToTheNextInOrder() {
        cluster.elect(1, 3);
        cluster.tell(2, 3);
        var outcomes = IntStream.range(0, 5)
                .mapToObj(value -> cluster.append(1, value))
                .toList();
        cluster.sim.runFor(100);
        cluster.tell(1);
        cluster.await(outcomes.get(4));
        assertThat(cluster.stored(1)).containsExactly(0, 1, 2, 3, 4);
    }

    @Test
    void theFirstAppendToANewLeaderIsNotOvertaken() {
        cluster.await(cluster.append(1, 0));
        refuseOnce(2, ErrorCode.NOT_LEADER);
        cluster.append(1, 1);
        cluster.await(cluster.append(1, 2));
        assertThat(cluster.stored(1)).containsExactly(0, 1, 2);
    }

    @Test
    void aBouncedAppendIsNotSentAgainBehindOneThatWasWritten() {
        List<Consumer<AppendOutcome>> answers = new ArrayList<>();
        cluster.local(1).postponed = answers;
        var first = cluster.append(0, 1);
        var second = cluster.append(0, 2);
        cluster.onEntry(() -> answers.get(0).accept(new AppendOutcome.Refused(ErrorCode.NOT_LEADER.because("early"))));
        cluster.sim.runFor(100);
        cluster.onEntry(() -> answers.get(1).accept(new AppendOutcome.Done(0, 0, -1)));
        assertRefused(cluster.await(first), ErrorCode.NOT_LEADER);
        assertThat(cluster.await(second)).isInstanceOf(AppendOutcome.Done.class);
        assertThat(answers).hasSize(2);
    }

    @Test
    void otherRefusalsAndUnknownOutcomesArePassedOn() {
        refuseOnce(2, ErrorCode.NOT_ENOUGH_REPLICAS);
        assertRefused(cluster.await(cluster.append(1, 0)), ErrorCode.NOT_ENOUGH_REPLICAS);
        var deposed = new AppendOutcome.Unknown(ErrorCode.NOT_LEADER.because("deposed while it waited"));
        cluster.local(2).interference = batch -> deposed;
        assertThat(cluster.await(cluster.append(1, 0))).isEqualTo(deposed);
    }

    @Test
    void aClosedLinkLeavesAppendsInFlightUnknown() {
        cluster.await(cluster.append(1, 0));
        var outcome = cluster.append(1, 1);
        cluster.sim.resetConnections(cluster.machine(1), cluster.machine(2));
        assertThat(cluster.await(outcome)).isInstanceOf(AppendOutcome.Unknown.class);
        assertThat(cluster.await(cluster.append(1, 2))).isInstanceOf(AppendOutcome.Done.class);
    }

    @Test
    void aFrozenLeaderHoldsUpWritesOnlyUntilItIsFenced() {
        cluster.await(cluster.append(1, 0));
        cluster.machine(2).pause(60_000);
        var stuck = cluster.append(1, 1);
        cluster.sim.runFor(100);
        cluster.register(2, Registration.Standing.FENCED);
        cluster.elect(1, 3);
        cluster.tell(1, 3);
        assertThat(stuck.getNow(null)).isInstanceOf(AppendOutcome.Unknown.class);
        assertThat(cluster.await(cluster.append(1, 1, 2, 200))).isInstanceOf(AppendOutcome.Done.class);
    }

    @Test
    void aSilentLeaderLeavesAnAppendUnknownAfterItsTimeOut() {
        cluster.await(cluster.append(1, 0));
        cluster.machine(2).pause(60_000);
        assertThat(cluster.await(cluster.append(1, 1, 1, 100)))
                .isInstanceOfSatisfying(
                        AppendOutcome.Unknown.class,
                        unknown -> assertThat(unknown.failure().code()).isEqualTo(ErrorCode.TIMED_OUT));
    }

    @Test
    void lookUpsFollowTheLeader() {
        cluster.await(cluster.append(1, 0));
        cluster.elect(1, 3);
        cluster.tell(2, 3);
        var offset = new CompletableFuture<Result<FoundOffset>>();
        var end = new CompletableFuture<Result<EpochEnd>>();
        cluster.onEntry(() -> {
            cluster.entry().findOffset(RoutingCluster.partition(1), Logs.ANY_LEADER_EPOCH, 42, offset::complete);
            cluster.entry().findEpochEnd(RoutingCluster.partition(1), Logs.ANY_LEADER_EPOCH, 5, end::complete);
        });
        cluster.sim.runFor(100);
        cluster.tell(1);
        assertThat(cluster.await(offset).value()).isEqualTo(new FoundOffset(1, 42, 3));
        assertThat(cluster.await(end).value()).isEqualTo(new EpochEnd(5, 1));
    }

    @Test
    void aLookUpWithAnOldLeaderEpochIsFenced() {
        cluster.elect(1, 3);
        cluster.tell(1, 2, 3);
        var offset = new CompletableFuture<Result<FoundOffset>>();
        cluster.onEntry(
                () -> cluster.entry().findOffset(RoutingCluster.partition(1), 0, Logs.LATEST, offset::complete));
        assertThat(cluster.await(offset).failure().code()).isEqualTo(ErrorCode.FENCED_LEADER_EPOCH);
    }

    private void refuseOnce(int nodeId, ErrorCode code) {
        cluster.local(nodeId).interference = batch -> {
            cluster.local(nodeId).interference = next -> null;
            return new AppendOutcome.Refused(code.because("not now"));
        };
    }

    private static void assertRefused(AppendOutcome outcome, ErrorCode code) {
        assertThat(outcome)
                .isInstanceOfSatisfying(
                        AppendOutcome.Refused.class,
                        refused -> assertThat(refused.failure().code()).isEqualTo(code));
    }
}
