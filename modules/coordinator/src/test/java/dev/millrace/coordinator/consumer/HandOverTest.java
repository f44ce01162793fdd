package dev.millrace.coordinator.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.Membership;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class HandOverTest {
    private final Hosted hosted = new Hosted();
    private final Client ann = new Client(hosted, "ann", "orders");
    private final Client bob = new Client(hosted, "bob", "orders");

    @BeforeEach
    void createTopic() {
        hosted.topics.create("orders", 4);
    }

    private Set<PartitionId> orders(int... indexes) {
        return hosted.partitions("orders", indexes);
    }

    @Test
    void aLoneJoinerHasItsPartitionsInTheFirstAnswerOnceThatIsCommitted() {
        ann.id = "";
        hosted.host.stallCommits();
        List<Result<Membership>> answers = ann.park(0);
        assertThat(answers).isEmpty();

        hosted.host.resumeCommits();
        hosted.simulation.runFor(5);
        assertThat(answers.get(0).value().assignment()).isEqualTo(orders(0, 1, 2, 3));
        assertThat(hosted.memberIds()).containsExactly(answers.get(0).value().memberId());
        assertThat(hosted.announced).containsExactly("orders");
    }

    @Test
    @Tag("A41")
    void aPartitionIsGrantedOnlyOnceItsOwnerHasLetGo() {
        ann.beat();
        assertThat(bob.beat().owned).isEmpty();

        Membership revocation = ann.send().value();
        assertThat(revocation.assignment()).isEqualTo(orders(0, 1));
        ann.epoch = revocation.epoch();
        ann.send();
        assertThat(bob.beat().owned).isEmpty();

        ann.owned = orders(0, 1, 2);
        ann.send();
        assertThat(bob.beat().owned).isEqualTo(orders(3));
        ann.owned = orders(0, 1);
        ann.send();
        assertThat(bob.beat().owned).isEqualTo(orders(2, 3));
        assertThat(hosted.isStable()).isTrue();
    }

    @Test
    @Tag("A41")
    void aMemberThatHasNotHeardOfARevocationCannotConfirmIt() {
        ann.epoch = ann.send().value().epoch(); // It has yet to take up what it was given.
        bob.beat();
        ann.send();
        ann.send();
        assertThat(bob.beat().owned).isEmpty();
    }

    @Test
    @Tag("A41")
    void aPartitionThatComesBackWhileItIsBeingRevokedKeepsOneOwner() {
        ann.beat();
        bob.beat();
        ann.epoch = ann.send().value().epoch();
        bob.leave(Heartbeat.LEAVE);
        assertThat(ann.commitRefusal(ann.epoch, orders(3))).isEmpty();

        ann.owned = orders(0, 1);
        assertThat(ann.beat().owned).isEqualTo(orders(0, 1, 2, 3));
        assertThat(new Client(hosted, "cy", "orders").beat().owned).isEmpty();
    }

    @Test
    @Tag("A41")
    void aCommitIsCheckedAgainstTheEpochInWhichEachPartitionWasGranted() {
        hosted.topics.create("audit", 1);
        int first = ann.beat().epoch;
        bob.beat();
        ann.beat();
        assertThat(ann.commitRefusal(first, orders(0, 3))).isEmpty();

        ann.beat();
        assertThat(ann.commitRefusal(first, orders(0))).isEmpty();
        assertThat(hosted.group
                        .whyNoCommit(ann.ref(), orders(0, 3))
                        .orElseThrow()
                        .message())
                .contains("has not owned partition 3 of orders");

        bob.leave(Heartbeat.LEAVE);
        ann.beat();
        assertThat(ann.commitRefusal(ann.epoch, orders(3))).isEmpty();
        assertThat(ann.commitRefusal(first, orders(3))).contains(ErrorCode.STALE_MEMBER_EPOCH);
        assertThat(ann.commitRefusal(ann.epoch + 1, orders(0))).contains(ErrorCode.STALE_MEMBER_EPOCH);
        assertThat(bob.commitRefusal(2, orders(3))).contains(ErrorCode.UNKNOWN_MEMBER);
        assertThat(ann.commitRefusal(ann.epoch, hosted.partitions("audit", 0))).isEmpty();
    }

    @Test
    @Tag("A41")
    void aLostAnswerIsRepeatedByTheNextCoordinatorToo() {
        ann.beat();
        bob.beat();
        Result<Membership> lost = ann.send();
        assertThat(ann.send()).isEqualTo(lost);
        hosted.failOver();
        assertThat(ann.send()).isEqualTo(lost);
    }

    @Test
    void aMemberThatClaimsWhatItGaveUpOrNamesAFutureEpochIsFenced() {
        int first = ann.beat().epoch;
        hosted.settle(bob::beat, ann::beat);

        ann.epoch = first;
        ann.owned = orders(0, 1, 2, 3);
        assertThat(ann.refusal()).isEqualTo(ErrorCode.FENCED_MEMBER);
        bob.epoch++;
        assertThat(bob.refusal()).isEqualTo(ErrorCode.FENCED_MEMBER);
    }

    @Test
    void aRejoinKeepsThePartitionsAndFencesTheEarlierMembership() {
        hosted.settle(ann::beat, bob::beat);
        int earlier = ann.epoch;
        ann.epoch = Heartbeat.JOIN;
        ann.owned = Set.of();

        assertThat(ann.beat().owned).isEqualTo(orders(0, 1));
        assertThat(ann.commitRefusal(earlier, orders(0))).contains(ErrorCode.STALE_MEMBER_EPOCH);
        ann.epoch = earlier;
        assertThat(ann.refusal()).isEqualTo(ErrorCode.FENCED_MEMBER);
    }

    @Test
    @Tag("A41")
    void aLateCopyOfAJoinFreesNothingUntilItsAnswerIsHeard() {
        ann.beat();
        bob.beat();
        Client copy = new Client(hosted, "ann", "orders").beat();
        assertThat(bob.beat().owned).isEmpty();

        copy.owned = null;
        copy.beat();
        assertThat(bob.beat().owned).isEqualTo(orders(2, 3));
    }

    @Test
    void aMemberThatComesBackAfterItWasDroppedGetsAHigherEpoch() {
        hosted.settle(ann::beat, bob::beat);
        int earlier = ann.epoch;
        ann.leave(Heartbeat.LEAVE);
        bob.leave(Heartbeat.LEAVE);
        assertThat(hosted.host.stored()).hasSize(1);
        assertThat(hosted.announced).isEmpty();
        hosted.failOver();

        assertThat(new Client(hosted, "ann", "orders").beat().epoch).isGreaterThan(earlier);
    }

    @Test
    void aStreamThatWasLeftBehindChangesNothing() {
        ann.beat();
        ann.stream = 1;
        ann.beat();
        hosted.failOver();

        ann.stream = 0;
        assertThat(ann.commitRefusal(ann.epoch, orders(0))).contains(ErrorCode.FENCED_INSTANCE);
        for (int epoch : new int[] {ann.epoch, Heartbeat.JOIN, Heartbeat.LEAVE}) {
            ann.epoch = epoch;
            assertThat(ann.refusal()).isEqualTo(ErrorCode.FENCED_INSTANCE);
        }
        assertThat(hosted.memberIds()).containsExactly("ann");
    }

    @Test
    void membersThatKeepTheirPartitionsHearNothingAndCostNoRecord() {
        hosted.topics.create("audit", 1);
        Client auditor = new Client(hosted, "auditor", "audit").beat();
        List<Result<Membership>> news = auditor.park(5_000);
        hosted.settle(ann::beat, bob::beat);
        assertThat(news).isEmpty();

        int recorded = hosted.entriesRecorded;
        assertThat(ann.send().value()).isEqualTo(new Membership("ann", ann.epoch, 1_000, null));
        assertThat(hosted.entriesRecorded).isEqualTo(recorded);
    }

    @Test
    void heartbeatsAreHurriedUntilTheGroupHasSettled() {
        ann.beat();
        assertThat(bob.send().value().heartbeatIntervalMs()).isEqualTo(100);
        hosted.settle(ann::beat, bob::beat);
        assertThat(bob.send().value().heartbeatIntervalMs()).isEqualTo(1_000);
    }

    @Test
    void parkedHeartbeatsAreAnsweredWithNewsAtOnce() {
        List<Result<Membership>> toAnn = ann.beat().park(10_000);
        assertThat(toAnn).isEmpty();
        List<Result<Membership>> toBob = bob.beat().park(10_000);
        assertThat(ann.obey(toAnn.get(0).value()).owned).isEqualTo(orders(0, 1));
        assertThat(toBob).isEmpty();

        ann.park(10_000);
        assertThat(toBob.get(0).value().assignment()).isEqualTo(orders(2, 3));
    }

    @Test
    void aParkedHeartbeatEndsWithTheNextOneOrItsWaitOrTheCoordinator() {
        List<Result<Membership>> first = ann.beat().park(10_000);
        List<Result<Membership>> second = ann.park(500);
        assertThat(first).singleElement().matches(Result::isOk);
        assertThat(second).isEmpty();
        hosted.simulation.runFor(500);
        assertThat(second).singleElement().matches(Result::isOk);

        List<Result<Membership>> third = ann.park(10_000);
        hosted.failOver();
        assertThat(third.get(0).failure().code()).isEqualTo(ErrorCode.NOT_COORDINATOR);
    }

    @Test
    void theAssignorIsTheOneThatMostMembersAskFor() {
        hosted.topics.create("refunds", 4);
        ann.topics = List.of("orders", "refunds");
        bob.topics = ann.topics;
        bob.assignor = "range";
        hosted.settle(bob::beat, ann::beat);

        assertThat(hosted.group.describe().assignor()).isEqualTo("range");
        assertThat(ann.owned).isEqualTo(Sets.union(orders(0, 1), hosted.partitions("refunds", 0, 1)));
    }

    @Test
    void aThousandMembersOnTenThousandPartitionsSettleInAFewPlans() {
        hosted.topics.grow("orders", 10_000);
        List<Client> clients = IntStream.range(0, 1_000)
                .mapToObj(n -> new Client(hosted, "member-" + n, "orders"))
                .toList();
        for (int n = 0; n < clients.size(); n++) {
            hosted.simulation.schedule(n / 4, clients.get(n)::follow);
        }
        hosted.simulation.runFor(1_000);

        assertThat(hosted.isStable()).isTrue();
        assertThat(clients).allSatisfy(client -> assertThat(client.owned).hasSize(10));
        assertThat(hosted.host.rebalances()).isLessThan(6);

        int recorded = hosted.entriesRecorded;
        clients.forEach(client -> client.topics = null);
        new Client(hosted, "late", "orders").follow();
        hosted.simulation.runFor(1_000);
        assertThat(hosted.isStable()).isTrue();
        assertThat(hosted.entriesRecorded - recorded).isLessThan(60);
    }
}
