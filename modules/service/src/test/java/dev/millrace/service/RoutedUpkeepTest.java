package dev.millrace.service;

import static dev.millrace.service.RoutingCluster.partition;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Logs;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Registration;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Delete-records and log-dirs, through a node that has to ask others. */
class RoutedUpkeepTest {
    private static final long TIMEOUT_MS = 2000;

    private final RoutingCluster cluster = new RoutingCluster(1);

    @Test
    void aDeletionWaitsForALeader() {
        cluster.elect(1, PartitionState.NO_LEADER);
        cluster.tell(1, 2, 3);
        var start = delete(1, 4);
        cluster.sim.runFor(1000);
        assertThat(start).isNotDone();

        cluster.elect(1, 3);
        cluster.tell(1, 2, 3);

        assertThat(cluster.await(start)).isEqualTo(Result.ok(4L));
        assertThat(cluster.local(3).start).isEqualTo(4);
    }

    @Test
    @Tag("A28")
    void aRepeatedDeletionOfEverythingSparesWhatWasWrittenMeanwhile() {
        cluster.await(cluster.append(1, 7));
        cluster.local(2).deletions = (outcome, callback) -> {};
        var start = delete(1, Logs.LATEST);
        cluster.sim.runUntil(() -> cluster.local(2).start == 1, 1000);
        cluster.await(cluster.append(1, 8));

        cluster.machine(2).kill();
        cluster.elect(1, 3);
        cluster.tell(1, 3);

        assertThat(cluster.await(start)).isEqualTo(Result.ok(1L));
        assertThat(cluster.stored(1)).hasSize(2);
    }

    @Test
    void aRefusalIsPassedOn() {
        Result<Long> refusal = ErrorCode.POLICY_VIOLATION.because("it compacts").asResult();
        cluster.local(2).deletions = (outcome, callback) -> callback.accept(refusal);

        assertThat(cluster.await(delete(1, 0))).isEqualTo(refusal);
    }

    @Test
    void anyBrokerDescribesItsFolder() {
        for (int nodeId = 1; nodeId <= 3; nodeId++) {
            LogDir whole = cluster.local(nodeId).logDir();
            assertThat(cluster.await(describe(nodeId, null)).value()).isEqualTo(whole);
            assertThat(cluster.await(describe(nodeId, Set.of(partition(0).topicId())))
                            .value())
                    .isEqualTo(whole);
            LogDir totals = cluster.await(describe(nodeId, Set.of())).value();
            assertThat(totals.listed()).isEmpty();
            assertThat(totals.replicaBytes()).isEqualTo(nodeId);
        }
    }

    @Test
    void aBrokerThatIsDownIsNotWaitedFor() {
        cluster.register(2, Registration.Standing.FENCED);
        cluster.tell(1);

        assertThat(describe(2, null).getNow(null).failure().code()).isEqualTo(ErrorCode.BROKER_NOT_AVAILABLE);
    }

    @Test
    void aFrozenBrokerIsGivenUpOnInTime() {
        cluster.await(describe(2, null));
        cluster.machine(2).pause(60_000);
        long startMs = cluster.sim.nowMs();

        assertThat(cluster.await(describe(2, null)).failure().code()).isEqualTo(ErrorCode.BROKER_NOT_AVAILABLE);
        assertThat(cluster.sim.nowMs() - startMs).isBetween(TIMEOUT_MS - 50, TIMEOUT_MS + 50);
    }

    private CompletableFuture<Result<Long>> delete(int index, long offset) {
        var start = new CompletableFuture<Result<Long>>();
        cluster.onEntry(() ->
                cluster.entry().deleteBefore(partition(index), Logs.ANY_LEADER_EPOCH, offset, 5000, start::complete));
        return start;
    }

    private CompletableFuture<Result<LogDir>> describe(int nodeId, Set<UUID> topics) {
        var dir = new CompletableFuture<Result<LogDir>>();
        cluster.onEntry(() -> cluster.entry().logDirs().describe(nodeId, topics, TIMEOUT_MS, dir::complete));
        return dir;
    }
}
