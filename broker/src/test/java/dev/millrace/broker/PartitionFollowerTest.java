package dev.millrace.broker;

import static dev.millrace.broker.ScriptedCluster.FIRST;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import dev.millrace.proto.peer.LogTip;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.LoggerFactory;

class PartitionFollowerTest {
    @ParameterizedTest
    @CsvSource({"1, WARN", "0, ERROR", "-1, ERROR"})
    void aCutOfCommittedRecordsIsAnErrorUnlessALaterElectionWasUnclean(int uncleanEpoch, String level)
            throws IOException {
        var cluster = new ScriptedCluster(Map.of());
        cluster.append(1, "x").await();
        var meters = new LogMeters(new SimpleMeterRegistry());
        var follower = new PartitionFollower(FIRST, cluster.node(1).log(), 1, uncleanEpoch, meters, null);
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
}
