package dev.millrace.broker;

import static dev.millrace.broker.ScriptedCluster.FIRST;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import dev.millrace.proto.peer.LogTip;
import dev.millrace.proto.peer.Probe;
import dev.millrace.records.Batch;
import dev.millrace.storage.Log;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.LoggerFactory;

class PartitionFollowerTest {
    private final Restarts restarts = new Restarts();
    private Log log;

    @BeforeEach
    void commitTwoRecords() throws IOException {
        var cluster = new ScriptedCluster(Map.of());
        cluster.append(1, "x").await();
        cluster.append(1, "y").await();
        log = cluster.node(1).log();
    }

    @ParameterizedTest
    @CsvSource({"1, WARN", "0, ERROR", "-1, ERROR"})
    void aCutOfCommittedRecordsIsAnErrorUnlessALaterElectionWasUnclean(int uncleanEpoch, String level) {
        PartitionFollower follower = follower(uncleanEpoch, false);
        var logger = (Logger) LoggerFactory.getLogger(PartitionFollower.class);
        var lines = new ListAppender<ILoggingEvent>();
        lines.start();
        logger.setLevel(Level.WARN);
        logger.addAppender(lines);
        try {
            follower.cut(LogTip.getDefaultInstance());
        } finally {
            logger.detachAppender(lines);
            logger.setLevel(null);
        }

        assertThat(lines.list).extracting(line -> line.getLevel().toString()).containsExactly(level);
    }

    @ParameterizedTest
    @CsvSource({"true, 0", "false, 1"})
    void aCutOfCommittedRecordsTakesTheWholeLogIfAnUnfinishedPassMayHaveReliedOnThem(boolean compacts, long end) {
        follower(1, compacts).cut(LogTip.newBuilder().setEnd(1).build());
        assertThat(log.end()).isEqualTo(end);
    }

    @Test
    void aCutOfUncommittedRecordsLeavesTheRestOfACompactedLog() {
        appendOne();
        follower(-1, true).cut(LogTip.newBuilder().setEnd(2).build());
        assertThat(log.end()).isEqualTo(2);
    }

    @Test
    @Tag("A29")
    void aRebuildBeginsAgainOnceAfterEachUncleanElectionThoughTheBoundIsTheSame() {
        log.setRemovalBound(5);
        assertThat(endAfterProbe(-1, 5)).isEqualTo(2);
        assertThat(endAfterProbe(1, 5)).isZero();

        appendOne();
        assertThat(endAfterProbe(1, 5)).isEqualTo(1);
        assertThat(endAfterProbe(2, 5)).isZero();
    }

    @Test
    void anUncleanElectionLeavesALogThatReachesItsBound() {
        log.setRemovalBound(2);
        assertThat(endAfterProbe(1, 2)).isEqualTo(2);
    }

    private long endAfterProbe(int uncleanEpoch, long bound) {
        var probe = Probe.newBuilder().setRemovalBound(bound).setDispensable(true);
        return follower(uncleanEpoch, true).answer(probe.build()).getTip().getEnd();
    }

    private void appendOne() {
        Batch batch = ScriptedCluster.batch("z");
        batch.place(log.end(), 0);
        log.append(batch);
    }

    private PartitionFollower follower(int uncleanEpoch, boolean compacts) {
        var meters = new LogMeters(new SimpleMeterRegistry());
        return new PartitionFollower(FIRST, log, 2, uncleanEpoch, compacts, restarts, meters, null);
    }
}
