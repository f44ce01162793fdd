package dev.millrace.service;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.coordinator.GroupDescription;
import dev.millrace.coordinator.GroupListing;
import dev.millrace.coordinator.Groups;
import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Membership;
import dev.millrace.coordinator.Offset;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Node 1 takes the calls, and node 2 starts out as the coordinator of the group "1". */
class RoutedGroupsTest {
    private RoutingCluster cluster = new RoutingCluster(1);

    @Test
    void whatCrossesALinkArrivesAsItWas() {
        Set<PartitionId> owned = Set.of(RoutingCluster.partition(2));
        var member = new MemberRef("m", "pod", 4, 2);
        var full = new Heartbeat("1", member, "c", "h", "r", 10, 20, List.of("t"), "p", "range", owned, 30);
        var empty = new Heartbeat("1", member, "", "", "", 10, 20, List.of(), "", "", Set.of(), 0);
        var bare = new Heartbeat("1", new MemberRef("m", null, -2), "", "", null, -1, -1, null, null, null, null, 0);

        for (Heartbeat heartbeat : List.of(full, empty, bare)) {
            Result<Membership> answer = cluster.await(call(done -> groups().heartbeat(heartbeat, done)));
            assertThat(answer.value()).isEqualTo(new Membership("m", 2, 100, heartbeat.owned()));
        }

        assertThat(cluster.coordinator(2).heartbeats).containsExactly(full, empty, bare);
        assertThat(cluster.await(describe()).value())
                .isEqualTo(new GroupDescription(NotingGroups.listing("1"), 2, "range", List.of(NotingGroups.MEMBER)));
    }

    @Test
    void commitsFollowTheCoordinatorInOrder() {
        cluster.elect(1, 3);
        cluster.tell(2);
        var commits = List.of(commit(1, ""), commit(2, ""), commit(3, ""));
        cluster.sim.runFor(500);
        cluster.tell(1);
        cluster.sim.runFor(500);
        cluster.tell(3);

        assertThat(commits).allMatch(commit -> cluster.await(commit).isOk());
        assertThat(cluster.commits).containsExactly(1L, 2L, 3L);
    }

    @Test
    void aCommitThatBouncedDoesNotUndoALaterOne() {
        cluster.await(describe());
        cluster.coordinator(2).troubles.add(ErrorCode.COORDINATOR_LOADING);

        var first = commit(1, "");
        var second = commit(2, "");

        assertThat(cluster.await(second).isOk()).isTrue();
        assertThat(cluster.await(first).failure().code()).isEqualTo(ErrorCode.COORDINATOR_NOT_AVAILABLE);
        assertThat(cluster.commits).containsExactly(2L);
    }

    @Test
    void aLostLinkLeavesACommitInDoubtButAQuestionIsAskedAgain() {
        cluster.await(describe());
        cluster.machine(2).pause(1000);
        var commit = commit(1, "");
        var described = describe();
        cluster.sim.runFor(100);
        cluster.sim.resetConnections(cluster.machine(1), cluster.machine(2));

        assertThat(cluster.await(commit).failure().code()).isEqualTo(ErrorCode.TIMED_OUT);
        assertThat(cluster.await(described).isOk()).isTrue();
        assertThat(cluster.commits).hasSizeLessThan(2);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8})
    void commitsNeverGoBackwardsWhateverMoves(long seed) {
        cluster = new RoutingCluster(seed);
        var random = cluster.sim.random();
        cluster.sim.delay(cluster.machine(1), cluster.machine(2), 10);
        List<CompletableFuture<Result<Map<PartitionId, Failure>>>> commits = new ArrayList<>();
        for (int offset = 0; offset < 200; offset++) {
            commits.add(commit(offset, ""));
            switch (random.nextInt(12)) {
                case 0 -> {
                    cluster.elect(1, 1 + random.nextInt(3));
                    cluster.tell(1, 2, 3);
                }
                case 1 -> cluster.coordinator(1 + random.nextInt(3)).troubles.add(ErrorCode.COORDINATOR_LOADING);
                case 2 -> cluster.sim.resetConnections(cluster.machine(1), cluster.machine(2));
                default -> cluster.sim.runFor(random.nextInt(20));
            }
        }
        cluster.sim.runUntil(() -> commits.stream().allMatch(CompletableFuture::isDone), 60_000);

        assertThat(cluster.commits).isSorted().doesNotHaveDuplicates().hasSizeGreaterThan(100);
        for (int offset = 0; offset < commits.size(); offset++) {
            var outcome = commits.get(offset).join();
            if (outcome.isOk() || outcome.failure().code() != ErrorCode.TIMED_OUT) {
                assertThat(cluster.commits.contains((long) offset)).isEqualTo(outcome.isOk());
            }
        }
    }

    @Test
    void aListIsWholeOrFails() {
        cluster.elect(1, 3);
        cluster.tell(2); // Now nobody takes itself for the coordinator of "1".
        CompletableFuture<Result<List<GroupListing>>> partial = call(groups()::list);
        assertThat(cluster.await(partial).failure().code()).isEqualTo(ErrorCode.COORDINATOR_NOT_AVAILABLE);

        CompletableFuture<Result<List<GroupListing>>> whole = call(groups()::list);
        cluster.coordinator(3).troubles.add(ErrorCode.COORDINATOR_LOADING);
        cluster.tell(1, 3);
        assertThat(cluster.await(whole).value()).map(GroupListing::name).containsExactly("0", "1", "2");
    }

    @Test
    void whatWaitsForACoordinatorIsBoundedInBytesAndTime() {
        cluster.machine(2).kill();
        String third = "x".repeat((int) (RoutedGroups.UNANSWERED_BYTES_MAX / 3));
        var held = List.of(commit(1, third), commit(2, third));

        assertThat(commit(3, third).getNow(null).failure().message()).contains("too many calls");
        cluster.sim.runFor(RoutedGroups.TIMEOUT_MS + 100);
        assertThat(held)
                .allMatch(commit -> commit.getNow(null).failure().code() == ErrorCode.COORDINATOR_NOT_AVAILABLE);
        assertThat(commit(4, third)).isNotDone();
    }

    private Groups groups() {
        return cluster.entryGroups();
    }

    private CompletableFuture<Result<GroupDescription>> describe() {
        return call(done -> groups().describe("1", done));
    }

    private CompletableFuture<Result<Map<PartitionId, Failure>>> commit(long offset, String metadata) {
        var offsets = Map.of(RoutingCluster.partition(0), new Offset(offset, -1, metadata));
        return call(done -> groups().commit("1", MemberRef.OUTSIDER, offsets, done));
    }

    private <T> CompletableFuture<Result<T>> call(Consumer<Consumer<Result<T>>> call) {
        var answer = new CompletableFuture<Result<T>>();
        cluster.onEntry(() -> call.accept(answer::complete));
        return answer;
    }
}
