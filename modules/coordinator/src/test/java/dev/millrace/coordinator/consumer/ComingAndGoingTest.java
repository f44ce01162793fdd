package dev.millrace.coordinator.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.coordinator.GroupSettings;
import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.Membership;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class ComingAndGoingTest {
    private final Hosted hosted = new Hosted();
    private final Client ann = new Client(hosted, "ann", "orders");
    private final Client bob = new Client(hosted, "bob", "orders");

    @BeforeEach
    void createTopic() {
        hosted.topics.create("orders", 4);
    }

    private void assertDroppedAfter(long ms, String memberId) {
        hosted.simulation.runFor(ms - 50);
        assertThat(hosted.memberIds()).contains(memberId);
        hosted.simulation.runFor(100);
        assertThat(hosted.memberIds()).doesNotContain(memberId);
    }

    @Test
    void aSilentMembersPartitionsMoveWhenItsOwnSessionEndsThoughItsHeartbeatWasParked() {
        ann.sessionTimeoutMs = 3_000;
        hosted.settle(ann::beat, bob::beat);
        bob.follow();
        ann.park(60_000);

        assertDroppedAfter(3_000, "ann");
        assertThat(bob.owned).hasSize(4);
        assertThat(ann.refusal()).isEqualTo(ErrorCode.UNKNOWN_MEMBER);
    }

    @Test
    void aMemberThatDoesNotLetGoIsDroppedAndToldWhy() {
        ann.rebalanceTimeoutMs = 2_000;
        ann.beat();
        bob.follow();
        ann.epoch = ann.send().value().epoch();
        List<Result<Membership>> answers = ann.park(10_000);

        assertDroppedAfter(2_000, "ann");
        assertThat(answers.get(0).failure().message()).contains("held up a rebalance for 2000 ms");
        assertThat(bob.owned).hasSize(4);
    }

    @Test
    @Tag("A41")
    void aMemberThatCountsOnItsSessionKeepsItsPartitionsThatLongThoughItHoldsUpARebalance() {
        holdUpARebalance();

        assertThat(bob.owned).isEmpty();
        assertThat(ann.refusal()).isEqualTo(ErrorCode.FENCED_MEMBER);
        assertDroppedAfter(1_000, "ann");
        assertThat(bob.owned).hasSize(4);
    }

    @Test
    void aMemberThatWasFencedForHoldingUpARebalanceMayJoinAgain() {
        holdUpARebalance();

        ann.epoch = Heartbeat.JOIN;
        hosted.settle(ann::beat);

        assertThat(bob.owned).hasSize(2);
    }

    /** Leaves Ann a second past her rebalance time-out, with a second left of the session that she named. */
    private void holdUpARebalance() {
        ann.sessionTimeoutMs = 3_000;
        ann.rebalanceTimeoutMs = 2_000;
        ann.beat();
        bob.follow();
        ann.epoch = ann.send().value().epoch();
        hosted.simulation.runFor(1_000);
        assertThat(ann.send().isOk()).isTrue();
        hosted.simulation.runFor(2_000);
    }

    @Test
    @Tag("A41")
    void nobodyElseCommitsForAPartitionThatItsLastSubscriberIsGivingUp() {
        ann.beat();
        bob.topics = List.of();
        bob.beat();
        ann.topics = List.of();
        ann.send();

        assertThat(bob.commitRefusal(bob.epoch, hosted.partitions("orders", 0))).contains(ErrorCode.STALE_MEMBER_EPOCH);
    }

    @Test
    void aMemberThatLetsGoInTimeStays() {
        ann.rebalanceTimeoutMs = 2_000;
        hosted.settle(ann::beat, bob::beat);
        hosted.simulation.runFor(5_000);
        assertThat(hosted.memberIds()).containsExactly("ann", "bob");
    }

    @Test
    void aNewCoordinatorGrantsWholeSessions() {
        ann.beat();
        hosted.simulation.runFor(Hosted.SESSION_MS - 1_000);
        hosted.failOver();
        assertDroppedAfter(Hosted.SESSION_MS, "ann");
    }

    @Test
    void aCoordinatorThatWasPausedBlamesNobody() {
        ann.beat();
        hosted.host.machine.pause(2L * Hosted.SESSION_MS);
        hosted.simulation.runFor(2L * Hosted.SESSION_MS);
        assertDroppedAfter(Hosted.SESSION_MS, "ann");
    }

    @Test
    @Tag("B20")
    void aStaticMembersPartitionsWaitForItsSuccessor() {
        ann.instanceId = "a";
        hosted.settle(ann::beat, bob::beat);
        Client successor = new Client(hosted, "successor", "orders");
        successor.instanceId = "a";
        assertThat(successor.refusal()).isEqualTo(ErrorCode.INSTANCE_IN_USE);

        int earlier = ann.epoch;
        ann.topics = List.of();
        ann.leave(Heartbeat.LEAVE_FOR_NOW);
        hosted.failOver();
        List<Result<Membership>> toBob = bob.park(10_000);
        ann.epoch = earlier;
        assertThat(ann.refusal()).isEqualTo(ErrorCode.FENCED_MEMBER);

        assertThat(successor.beat().owned).isEqualTo(ann.owned);
        assertThat(toBob).isEmpty();
        assertThat(ann.refusal()).isEqualTo(ErrorCode.FENCED_INSTANCE);
    }

    @Test
    void aStaticMemberThatStaysAwayIsDroppedAfterItsSession() {
        ann.instanceId = "a";
        hosted.settle(ann::beat, bob::beat);
        bob.follow();
        ann.leave(Heartbeat.LEAVE_FOR_NOW);

        assertDroppedAfter(Hosted.SESSION_MS, "ann");
        assertThat(bob.owned).hasSize(4);
    }

    @Test
    void aFullGroupStillTakesARejoin() {
        Hosted small = new Hosted(new GroupSettings(1_000, 60_000, 45_000, 1_000, 0, 1, 4_096, 1_000, 1_000));
        new Client(small, "ann", "orders").beat();
        assertThat(new Client(small, "bob", "orders").refusal()).isEqualTo(ErrorCode.GROUP_FULL);
        assertThat(new Client(small, "ann", "orders").send().isOk()).isTrue();
    }

    @Test
    void aBadHeartbeatIsRefusedWithTheReasonAndRecordsNothing() {
        assertRefused(client -> client.assignor = "sticky", "UNKNOWN_ASSIGNOR", "use uniform or range");
        assertRefused(client -> client.sessionTimeoutMs = 5, "INVALID_SESSION_TIMEOUT", "from 1000");
        assertRefused(client -> client.rebalanceTimeoutMs = 0, "INVALID_REQUEST", "must be positive");
        assertRefused(client -> client.topics = null, "INVALID_REQUEST", "topics or a pattern");
        assertRefused(client -> client.topics = List.of("a b"), "INVALID_TOPIC_NAME", "'a b'");
        assertRefused(client -> client.topics = Collections.nCopies(10_001, "t"), "INVALID_REQUEST", "a pattern");
        assertRefused(client -> client.instanceId = "", "INVALID_REQUEST", "cannot be empty");
        assertRefused(client -> client.id = "x".repeat(2_000), "INVALID_REQUEST", "the limit is 1024");
        assertRefused(client -> client.epoch = -3, "INVALID_REQUEST", "join with 0");
        assertRefused(client -> client.epoch = 7, "UNKNOWN_MEMBER", "join again");
        assertRefused(client -> client.pattern = "(", "INVALID_PATTERN", "missing closing )");
        assertThat(hosted.entriesRecorded).isZero();
    }

    private void assertRefused(Consumer<Client> mistake, String code, String hint) {
        Client client = new Client(hosted, "cy", "orders");
        mistake.accept(client);
        assertThat(client.send().failure().toString()).startsWith(code).contains(hint);
    }
}
