package dev.millrace.broker;

import static dev.millrace.broker.ScriptedCluster.FIRST;
import static dev.millrace.broker.ScriptedCluster.INTERNAL;
import static dev.millrace.broker.ScriptedCluster.batch;
import static dev.millrace.broker.ScriptedCluster.doneAt;
import static dev.millrace.broker.ScriptedCluster.doubt;
import static dev.millrace.broker.ScriptedCluster.refusal;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.InternalLogs.Replica;
import dev.millrace.broker.ScriptedCluster.Answer;
import dev.millrace.metadata.BrokerSession;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.storage.Batches;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A coordinator's use of its replicas. */
class InternalLogsTest {
    private final ScriptedCluster cluster;

    InternalLogsTest() throws IOException {
        cluster = new ScriptedCluster(Map.of());
    }

    @Test
    void everyReplicaIsToldWhatIsCommittedAndCanReadIt() {
        assertThat(append(1, 0, "x".repeat(2 << 20), 30_000).await()).isEqualTo(doneAt(0));
        cluster.sim.runFor(300);

        for (int nodeId = 1; nodeId <= 3; nodeId++) {
            assertThat(cluster.node(nodeId).observedEnd).isEqualTo(1);
            assertThat(replica(nodeId).ledEpoch()).isEqualTo(nodeId == 1 ? 0 : Replica.NOT_LEADER);
            Answer<Result<Batches>> read = cluster.answer();
            replica(nodeId).read(0, 1, read);
            assertThat(read.await().value().end()).isEqualTo(1);
            read.await().value().bytes().release();
        }
    }

    @Test
    void clientsCannotWriteToIt() {
        assertThat(refusal(cluster.append(1, INTERNAL, batch("x"), Acks.ALL).await()))
                .isEqualTo(ErrorCode.INVALID_TOPIC_NAME);
    }

    @Test
    void anAppendPassesTheBatchesThatProducersHaveWaiting() {
        List<Answer<AppendOutcome>> bulk = Stream.generate(
                        () -> cluster.append(1, FIRST, batch("x".repeat(100_000)), Acks.ALL))
                .limit(40)
                .toList();

        assertThat(append(1, 0, "commit", 30_000).await()).isEqualTo(doneAt(0));
        assertThat(bulk).filteredOn(Answer::hasCome).hasSizeLessThan(10);
    }

    @Test
    @Tag("A9")
    void anAppendIsWrittenInItsOwnLeaderEpochOrNotAtAll() {
        cluster.isolate(1);
        var written = append(1, 0, "written", 30_000);
        cluster.nameSuccessor(2).tell(1);
        var held = append(1, 0, "held", 30_000);
        cluster.elect(1, 1, 2, 3).tell(1);

        assertThat(doubt(written.await())).isEqualTo(ErrorCode.NOT_LEADER);
        assertThat(refusal(held.await())).isEqualTo(ErrorCode.FENCED_LEADER_EPOCH);
        assertThat(refusal(append(1, 0, "late", 30_000).await())).isEqualTo(ErrorCode.NOT_LEADER);
        assertThat(replica(1).ledEpoch()).isEqualTo(1);
        assertThat(replica(1).end()).isEqualTo(1);
    }

    @Test
    void noAppendIsWrittenWithoutOneThatWaitedAheadOfIt() {
        cluster.isolate(3);
        append(1, 0, "x".repeat(17 << 20), 30_000);
        var impatient = append(1, 0, "first", 100);
        var patient = append(1, 0, "second", 30_000);

        assertThat(refusal(impatient.await())).isEqualTo(ErrorCode.TIMED_OUT);
        assertThat(refusal(patient.await())).isEqualTo(ErrorCode.TIMED_OUT);
        assertThat(replica(1).end()).isEqualTo(1);
    }

    @Test
    void aReplicaIsGoneOnceItsBrokerLosesItsRegistration() {
        Replica former = replica(1);
        cluster.node(1).brokerEpoch = BrokerSession.NO_EPOCH;
        cluster.setIsr(1, 2).tell(1);

        assertThat(replica(1)).isNull();
        assertThat(former.ledEpoch()).isEqualTo(Replica.NOT_LEADER);
    }

    private Replica replica(int nodeId) {
        return cluster.node(nodeId).observed;
    }

    private Answer<AppendOutcome> append(int nodeId, int leaderEpoch, String value, long timeoutMs) {
        Answer<AppendOutcome> answer = cluster.answer();
        replica(nodeId).append(leaderEpoch, batch(value).bytes(), timeoutMs, answer);
        return answer;
    }
}
