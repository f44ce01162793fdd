package dev.millrace.metadata;

import static dev.millrace.metadata.SimulatedCluster.PATIENCE_MS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import dev.millrace.metadata.BrokerSession.IsrProposal;
import dev.millrace.metadata.SimulatedCluster.Node;
import dev.millrace.metadata.controller.Controller;
import dev.millrace.metadata.settings.ClusterSettings;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

/** Preferred and unclean elections over the real quorum. Brokers 4 and 5 hold the topic. All times are virtual. */
class LeaderMovesTest {
    private final SimulatedCluster cluster = SimulatedCluster.started(1, 5);
    private final Node preferred = cluster.node(4);
    private final Node deputy = cluster.node(5);
    private final Logger logger = (Logger) LoggerFactory.getLogger(Controller.class);
    private final ListAppender<ILoggingEvent> warnings = new ListAppender<>();
    private List<PartitionId> ids;

    @BeforeEach
    void collectWarnings() {
        warnings.start();
        logger.addAppender(warnings);
        logger.setAdditive(false);
        logger.setLevel(Level.WARN);
    }

    @AfterEach
    void restoreLogger() {
        logger.detachAppender(warnings);
        logger.setAdditive(true);
        logger.setLevel(null);
    }

    @Test
    void leadershipGoesBackAsSoonAsTheLeaderHasDrained() {
        displace(1);
        assertThat(elect(ElectionKind.PREFERRED, ids).get(ids.get(0)).failure().code())
                .isEqualTo(ErrorCode.PREFERRED_LEADER_NOT_AVAILABLE);
        rejoin();

        List<Result<Map<PartitionId, Result<Integer>>>> answers = new ArrayList<>();
        deputy.admin().electLeaders(ElectionKind.PREFERRED, List.of(), PATIENCE_MS, answers::add);
        cluster.sim.runFor(200);
        assertThat(first().successor()).isEqualTo(preferred.id);
        assertThat(first().leader()).isEqualTo(deputy.id);

        deputy.session.drained(ids.get(0), first().leaderEpoch());
        cluster.sim.runUntil(() -> !answers.isEmpty(), 100);
        assertThat(answers.get(0).value()).isEqualTo(Map.of(ids.get(0), Result.ok(preferred.id)));
        assertThat(first().isHandingOver()).isFalse();
        assertThat(elect(ElectionKind.PREFERRED, List.of())).isEmpty();
    }

    @Test
    void aNewControllerEndsTheHandOverOfALeaderThatNeverAnswers() {
        displace(1);
        rejoin();
        deputy.admin().electLeaders(ElectionKind.PREFERRED, ids, 100, answer -> {});
        cluster.sim.runFor(200);
        assertThat(first().isHandingOver()).isTrue();
        cluster.controller().machine.kill();
        cluster.sim.runUntil(() -> first().leader() == preferred.id, 2000);
    }

    @Test
    void aHandOverIsCalledOffIfTheSuccessorGoes() {
        displace(1);
        rejoin();
        cluster.sim.schedule(100, preferred.machine::kill);
        assertThat(elect(ElectionKind.PREFERRED, ids).get(ids.get(0)).failure().code())
                .isEqualTo(ErrorCode.PREFERRED_LEADER_NOT_AVAILABLE);
        assertThat(first().isHandingOver()).isFalse();
        assertThat(first().leader()).isEqualTo(deputy.id);
    }

    @Test
    void theRebalancerMovesAHundredPartitionsAtATime() {
        displace(250);
        rejoin();
        List<Integer> steps = new ArrayList<>();
        deputy.metadata.view().watch(change -> {
            if (change.partitions().stream()
                    .anyMatch(id -> change.after().partition(id).leader() == preferred.id)) {
                steps.add(change.partitions().size());
            }
        });
        cluster.sim.runUntil(() -> deputy.gauge("millrace.cluster.partitions.displaced") == 0, 40_000);
        assertThat(steps).containsExactly(100, 100, 50);
    }

    @Test
    void theRebalancerIsTurnedOffAndOnWhileTheClusterRuns() {
        Consumer<String> enable = value -> {
            var change = new SettingChanges(Map.of("auto.leader.rebalance.enable", value), List.of(), false);
            cluster.<ClusterSettings>call(done -> deputy.admin().alterCluster(change, false, 9_000, done))
                    .value();
            cluster.sim.runFor(40_000);
        };
        displace(1);
        rejoin();

        enable.accept("false");
        assertThat(first().leader()).isEqualTo(deputy.id);
        enable.accept("true");
        assertThat(first().leader()).isEqualTo(preferred.id);
    }

    @Test
    void theRebalancerLeavesABrokerAloneWhileItsDiskComesAndGoes() {
        displace(1);
        rejoin();
        for (int round = 0; round < 15; round++) {
            preferred.session.reportDisk(DiskHealth.STALLED);
            cluster.sim.runFor(50);
            preferred.session.reportDisk(DiskHealth.HEALTHY);
            cluster.sim.runFor(3000);
        }
        assertThat(first().isr()).contains(preferred.id);
        assertThat(first().leader()).isEqualTo(deputy.id);
    }

    @Test
    void anUncleanElectionOnRequestSaysWhatMayBeLost() {
        displace(1);
        PartitionId id = ids.get(0);
        PartitionId unknown = new PartitionId(id.topicId(), 9);
        assertThat(elect(ElectionKind.UNCLEAN, List.of(id, unknown)).values())
                .extracting(outcome -> outcome.failure().code())
                .containsExactly(ErrorCode.ELECTION_NOT_NEEDED, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);

        List.of(preferred, deputy).forEach(node -> node.machine.kill());
        cluster.sim.runFor(500);
        assertThat(elect(ElectionKind.UNCLEAN, ids).get(id).failure().code()).isEqualTo(ErrorCode.NO_REPLICA_AVAILABLE);

        preferred.storageId = new UUID(2, preferred.id);
        preferred.machine.wipeDisk();
        preferred.start(true);
        cluster.sim.runFor(15_000);
        assertThat(first().leader()).isEqualTo(PartitionState.NO_LEADER);
        assertThat(elect(ElectionKind.UNCLEAN, List.of())).isEqualTo(Map.of(id, Result.ok(preferred.id)));
        var meters = cluster.controller().meters;
        assertThat(meters.counter("millrace.controller.elections", "reason", "unclean")
                        .count())
                .isEqualTo(1);
        assertThat(meters.get("millrace.controller.unclean.offset")
                        .tags("topic", "orders", "partition", "0")
                        .gauge()
                        .value())
                .isEqualTo(100);
        assertThat(warnings.list)
                .map(ILoggingEvent::getFormattedMessage)
                .filteredOn(line -> line.startsWith("Unclean election"))
                .singleElement(STRING)
                .contains("broker 4 leads partition 0 of orders", "from offset 100", "brokers [5] may hold them");
    }

    @Test
    void offlinePartitionsGetOneWarningAMinuteWithTheCure() {
        displace(7);
        List.of(preferred, deputy).forEach(node -> node.machine.kill());
        cluster.sim.runFor(4900);
        assertThat(warnings.list).isEmpty();

        cluster.sim.runFor(70_000);
        assertThat(warnings.list)
                .map(ILoggingEvent::getFormattedMessage)
                .hasSize(2)
                .allSatisfy(line -> assertThat(line)
                        .startsWith("7 partition(s) have no leader. Partition 0 of orders has no active replica")
                        .contains("start brokers [4, 5]", "Partition 4")
                        .doesNotContain("Partition 5"));
    }

    /** Makes the topic, and restarts its preferred leader. */
    private void displace(int partitions) {
        var topic = new NewTopic(
                "orders",
                NewTopic.DEFAULT,
                NewTopic.DEFAULT,
                Collections.nCopies(partitions, List.of(preferred.id, deputy.id)),
                Map.of());
        Result<CreatedTopic> created =
                cluster.call(done -> deputy.admin().createTopic(topic, false, PATIENCE_MS, done));
        ids = IntStream.range(0, partitions)
                .mapToObj(index -> new PartitionId(created.value().id(), index))
                .toList();
        preferred.start(true);
        cluster.awaitAll(Node::isReady);
        cluster.sim.runFor(100);
    }

    private void rejoin() {
        Map<Integer, Long> members =
                Map.of(preferred.id, preferred.session.brokerEpoch(), deputy.id, BrokerSession.NO_EPOCH);
        ids.forEach(id -> deputy.session.proposeIsr(
                new IsrProposal(id, first().leaderEpoch(), first().partitionEpoch(), members)));
        cluster.sim.runFor(100);
    }

    private PartitionState first() {
        return cluster.others().get(0).image().partition(ids.get(0));
    }

    private Map<PartitionId, Result<Integer>> elect(ElectionKind kind, List<PartitionId> partitions) {
        Result<Map<PartitionId, Result<Integer>>> answer =
                cluster.call(done -> cluster.node(1).admin().electLeaders(kind, partitions, PATIENCE_MS, done));
        return answer.value();
    }
}
