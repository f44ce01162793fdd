package dev.millrace.coordinator.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.classic.ClassicSnapshot;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class MigrationTest {
    private final Hosted hosted = new Hosted();
    private final ClassicClient eager = new ClassicClient(hosted, false);
    private final ClassicClient cooperative = new ClassicClient(hosted, true);
    private final Client modern = new Client(hosted, "modern", "orders");

    @BeforeEach
    void createTopic() {
        hosted.topics.create("orders", 6);
    }

    private Set<PartitionId> orders(int... indexes) {
        return hosted.partitions("orders", indexes);
    }

    private Result<ConsumerGroup> convert(String protocolType, ClassicSnapshot.Member... members) {
        return ConsumerGroup.convert(hosted, new ClassicSnapshot(5, protocolType, "range", List.of(members)));
    }

    private void moveOver(ClassicSnapshot.Member... members) {
        hosted.group = convert("consumer", members).value();
        hosted.group.adopt();
    }

    @Test
    void classicMembersCarryOnAndMakeRoomAndOutlastTheNewcomer() {
        moveOver(eager.assigned("e", orders(0, 1, 2)), cooperative.assigned("c", orders(3, 4, 5)));
        assertThat(modern.beat().owned).isEmpty();
        hosted.failOver();
        assertThat(hosted.group.whyNoCommit(eager.ref(), orders(0, 1, 2))).isEmpty();

        eager.beat();
        assertThat(modern.beat().owned).isEqualTo(orders(2));
        cooperative.beat();
        assertThat(cooperative.owned).isEqualTo(orders(3, 4));
        assertThat(hosted.group.whyNoCommit(cooperative.ref(), orders(5))).isEmpty();
        assertThat(modern.beat().owned).isEqualTo(orders(2));
        cooperative.beat();
        assertThat(modern.beat().owned).isEqualTo(orders(2, 5));
        assertThat(hosted.group.whyNoCommit(cooperative.ref(), orders(5)))
                .map(Failure::code)
                .contains(ErrorCode.ILLEGAL_GENERATION);

        modern.leave(Heartbeat.LEAVE);
        hosted.settle(eager::beat, cooperative::beat, new ClassicClient(hosted, false).join()::beat);
        assertThat(hosted.group.describe().members())
                .hasSize(3)
                .allSatisfy(member -> assertThat(member.assignment()).hasSize(2));
    }

    @Test
    @Tag("A41")
    void aPartitionThatACooperativeMemberIsStillGivingUpIsNotGranted() {
        cooperative.owned = orders(0, 1, 2, 3, 4, 5);
        moveOver(cooperative.assigned("c", orders(0, 1, 2)));
        assertThat(modern.beat().owned).isEmpty();

        hosted.settle(cooperative::beat, modern::beat);
        assertThat(modern.owned).hasSize(3).doesNotContainAnyElementsOf(cooperative.owned);
    }

    @Test
    @Tag("A41")
    void aClassicMemberThatWasDroppedIsToldSoWhenItJoinsAgain() {
        moveOver(cooperative.assigned("c", orders(0, 1, 2, 3, 4, 5)));
        hosted.await(callback -> hosted.group.leave(List.of(cooperative.ref()), callback::accept));
        assertThat(modern.beat().owned).hasSize(6);

        assertThat(cooperative.tryJoin().failure().code()).isEqualTo(ErrorCode.UNKNOWN_MEMBER);
    }

    @Test
    void aClassicMemberWhosePartitionsStayIsNotAskedToJoin() {
        moveOver(eager.assigned("e", orders(0, 1, 2, 3, 4, 5)));
        modern.topics = List.of("audit");
        hosted.settle(modern::beat, eager::beat);
        assertThat(eager.joins).isZero();
    }

    @Test
    @Tag("B20")
    void aStaticMemberKeepsItsPartitionsAcrossProtocolsInBothDirections() {
        eager.instanceId = "a";
        moveOver(eager.assigned("e", orders(0, 2, 4)), cooperative.assigned("c", orders(1, 3, 5)));
        modern.instanceId = "a";
        assertThat(modern.beat().owned).isEqualTo(orders(0, 2, 4));
        assertThat(eager.heartbeat()).contains(ErrorCode.FENCED_INSTANCE);
        assertThat(eager.tryJoin().failure().code()).isEqualTo(ErrorCode.FENCED_INSTANCE);

        eager.id = "";
        assertThat(eager.tryJoin().failure().code()).isEqualTo(ErrorCode.FENCED_INSTANCE);
        modern.leave(Heartbeat.LEAVE_FOR_NOW);
        assertThat(eager.join().owned).isEqualTo(orders(0, 2, 4));
        assertThat(cooperative.heartbeat()).isEmpty();
    }

    @Test
    void aClassicMemberThatHeartbeatsButNeverJoinsAgainIsDropped() {
        eager.join();
        modern.follow();
        for (int second = 0; second < 20; second += 3) {
            assertThat(eager.heartbeat()).contains(ErrorCode.REBALANCE_IN_PROGRESS);
            hosted.simulation.runFor(3_000);
        }
        assertThat(eager.heartbeat()).contains(ErrorCode.UNKNOWN_MEMBER);
        assertThat(modern.owned).hasSize(6);
    }

    @Test
    void aGroupThatHasRolledBackIsAssignedByRangeIfItsMembersPreferThat() {
        eager.join();
        modern.beat();
        assertThat(hosted.group.describe().assignor()).isEqualTo("uniform");
        modern.leave(Heartbeat.LEAVE);
        assertThat(hosted.group.describe().assignor()).isEqualTo("range");
    }

    @Test
    void aClassicCallNeedsTheMembersGeneration() {
        eager.join().generation++;
        assertThat(eager.heartbeat()).contains(ErrorCode.ILLEGAL_GENERATION);
        eager.id = modern.beat().id;
        assertThat(eager.heartbeat()).contains(ErrorCode.UNKNOWN_MEMBER);
    }

    @Test
    void anOperatorRemovesMembersOfEitherProtocol() {
        modern.instanceId = "a";
        modern.beat();
        List<MemberRef> leavers =
                List.of(new MemberRef("", "a", -1), eager.join().ref(), new MemberRef("", "b", -1));
        Result<List<Optional<Failure>>> outcomes = hosted.await(callback -> hosted.group.leave(leavers, callback));

        assertThat(outcomes.value()).map(Optional::isPresent).containsExactly(false, false, true);
        assertThat(hosted.group.isEmpty()).isTrue();
    }

    @Test
    void whatTheCoordinatorCannotAssignForIsRefusedWithTheReason() {
        ClassicSnapshot.Member first = eager.assigned("e", orders(0));
        assertThat(convert("connect", first).failure().message()).contains("protocol type is 'connect'");
        assertThat(convert("consumer", first, cooperative.assigned("c", orders(0)))
                        .failure()
                        .message())
                .contains("several members");

        eager.userData = "state";
        assertThat(convert("consumer", eager.assigned("e", orders(0))).isOk()).isTrue();
        eager.protocol = "stream";
        assertThat(convert("consumer", eager.assigned("e", orders(0))).failure().message())
                .contains("assignor 'stream' exchanges data of its own");
        eager.id = "";
        eager.instanceId = "e";
        cooperative.id = "";
        assertThat(eager.tryJoin().failure().code()).isEqualTo(ErrorCode.INCONSISTENT_GROUP_PROTOCOL);
        cooperative.protocolType = "connect";
        assertThat(cooperative.tryJoin().failure().code()).isEqualTo(ErrorCode.INCONSISTENT_GROUP_PROTOCOL);
        assertThat(hosted.entriesRecorded).isZero();
    }
}
