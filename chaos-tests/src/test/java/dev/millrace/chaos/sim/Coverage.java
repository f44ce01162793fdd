package dev.millrace.chaos.sim;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import dev.millrace.storage.StoreSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.slf4j.LoggerFactory;

/** Finds out, from meters, files and logs, whether runs reached the paths that their small sizes are meant to reach. */
final class Coverage extends AppenderBase<ILoggingEvent> implements AutoCloseable {
    private enum Reached {
        JOURNAL_WRAP,
        CHECKPOINT,
        SEGMENT_ROLL,
        COLD_READ,
        SNAPSHOT_INSTALLATION,
        REFUSED_WRITE
    }

    private final Set<Reached> reached = EnumSet.noneOf(Reached.class);
    private final Logger raftLog = (Logger) LoggerFactory.getLogger("dev.millrace.raft");

    Coverage() {
        start();
        raftLog.addAppender(this);
        if (!raftLog.isInfoEnabled()) {
            raftLog.setAdditive(false);
            raftLog.setLevel(Level.INFO);
        }
    }

    @Override
    protected void append(ILoggingEvent event) {
        note(Reached.SNAPSHOT_INSTALLATION, event.getMessage().contains("installs leader"));
    }

    void add(SimulatedCluster cluster) throws IOException {
        StoreSettings store = cluster.shape().store();
        note(Reached.REFUSED_WRITE, cluster.history().refusedCount() > 0);
        for (SimulatedNode node : cluster.brokers()) {
            var journal = node.meters().get("millrace.storage.written").tag("to", "journal");
            note(Reached.JOURNAL_WRAP, journal.counter().count() > store.journalBytes());
            note(
                    Reached.CHECKPOINT,
                    node.meters().get("millrace.storage.checkpoint").timer().count() > 0);
            for (long logBytes : bytesByLog(node).values()) {
                note(Reached.SEGMENT_ROLL, logBytes > 2L * Shape.SEGMENT_BYTES);
                // The audit has read every log from its start.
                note(Reached.COLD_READ, logBytes > 2L * store.cacheBytes());
            }
        }
    }

    private static Map<Path, Long> bytesByLog(SimulatedNode node) throws IOException {
        Map<Path, Long> bytes = new HashMap<>();
        for (Path path : node.paths()) {
            if (path.getFileName() != null && path.getFileName().toString().matches("\\d+-\\d+\\.log")) {
                try (DiskFile segment = node.machine().disk().open(path, Disk.Mode.READ)) {
                    assertThat(segment.size()).as("size of %s", path).isLessThan(Shape.SEGMENT_BYTES * 3L / 2);
                    bytes.merge(path.getParent(), segment.size(), Long::sum);
                }
            }
        }
        return bytes;
    }

    private void note(Reached path, boolean wasReached) {
        if (wasReached) {
            reached.add(path);
        }
    }

    void assertComplete() {
        assertThat(reached).containsExactly(Reached.values());
    }

    @Override
    public void close() {
        raftLog.detachAppender(this);
        raftLog.setAdditive(true);
        raftLog.setLevel(null);
    }
}
